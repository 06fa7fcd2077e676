name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: make lint
      - run: docker build -f docker/Dockerfile -t es-cmrm . && docker run --rm es-cmrm
      - run: for file in docker/compose.*.yml; do docker compose -f "$file" config --quiet; done

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        image:
          - docker.elastic.co/elasticsearch/elasticsearch:8.19.5
          - docker.elastic.co/elasticsearch/elasticsearch:9.1.5
          - opensearchproject/opensearch:2.19.3
          - opensearchproject/opensearch:3.5.0
    env:
      ES_CMRM_TEST_IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # The upgrade test runs the last release.
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: sudo apt-get update -qq && sudo apt-get install -qq libimage-exiftool-perl
      # Ubuntu withholds the network namespaces in which the Ray tests run.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
