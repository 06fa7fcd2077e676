name: es-cmrm-opensearch

services:
  engine:
    extends: { file: common.yml, service: engine }
    image: opensearchproject/opensearch:3.5.0
    environment:
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - engine:/usr/share/opensearch/data

  es-cmrm:
    extends: { file: common.yml, service: es-cmrm }
    depends_on:
      engine: { condition: service_healthy }

volumes:
  engine:
  es-cmrm:
