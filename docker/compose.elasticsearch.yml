name: es-cmrm-elasticsearch

services:
  engine:
    extends: { file: common.yml, service: engine }
    image: docker.elastic.co/elasticsearch/elasticsearch:9.1.5
    environment:
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - engine:/usr/share/elasticsearch/data

  es-cmrm:
    extends: { file: common.yml, service: es-cmrm }
    depends_on:
      engine: { condition: service_healthy }

volumes:
  engine:
  es-cmrm:
