"""Real engines for the tests.

The suite runs on the server in ES_CMRM_TEST_URL, or in a container of ES_CMRM_TEST_IMAGE. With
neither, it runs on the embedded node, and also in containers of both engines if Docker is here.
"""

import os
import secrets
from contextlib import closing, contextmanager
from functools import cache

import pytest

from es_cmrm.engine.connection import connect
from es_cmrm.engine.embedded import node
from es_cmrm.engine.http import retrying
from tests.support.proxy import Proxy

EMBEDDED = "embedded"
IMAGES = (
    "docker.elastic.co/elasticsearch/elasticsearch:9.1.5",
    "opensearchproject/opensearch:3.5.0",
)


@cache
def docker_problem():
    """Why containers cannot be run here, or None if they can."""
    import docker

    try:
        with closing(docker.from_env(timeout=10)) as daemon:
            daemon.ping()
    except docker.errors.DockerException, OSError:
        return "no Docker engine answers, so nothing ran in Elasticsearch or OpenSearch containers"
    return None


def servers():
    if chosen := os.environ.get("ES_CMRM_TEST_URL") or os.environ.get("ES_CMRM_TEST_IMAGE"):
        return [chosen]
    return [EMBEDDED] if docker_problem() else [EMBEDDED, *IMAGES]


def pytest_generate_tests(metafunc):
    if "server" in metafunc.fixturenames and len(servers()) > 1:
        metafunc.parametrize("server", servers(), indirect=True, scope="session")


@contextmanager
def at_home(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ES_CMRM_HOME", str(folder))
        yield


@contextmanager
def container(image):
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import HttpWaitStrategy

    settings = {
        "discovery.type": "single-node",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    if "elasticsearch" in image:
        settings |= {"xpack.security.enabled": "false", "ES_JAVA_OPTS": "-Xms1g -Xmx1g"}
    else:
        settings |= {"DISABLE_SECURITY_PLUGIN": "true", "DISABLE_INSTALL_DEMO_CONFIG": "true"}
    ready = HttpWaitStrategy(9200, "/_cluster/health?wait_for_status=yellow")
    box = DockerContainer(image, env=settings, ports=[9200])
    with box.waiting_for(ready.with_startup_timeout(300)):
        yield f"http://{box.get_container_host_ip()}:{box.get_exposed_port(9200)}"


@pytest.fixture(scope="session")
def server(request):
    """Which engine this round of the tests runs on: an address, an image or the embedded node."""
    return getattr(request, "param", None) or servers()[0]


@pytest.fixture(scope="session")
def node_home(tmp_path_factory):
    """A home whose embedded node is running. Set ES_CMRM_HOME to it to test without --url."""
    folder = tmp_path_factory.mktemp("a home, café")
    try:
        with at_home(folder):
            node.start()
        yield folder
    finally:
        with at_home(folder):
            node.stop()


@pytest.fixture(scope="session")
def engine_url(server, request):
    if server == EMBEDDED:
        with at_home(request.getfixturevalue("node_home")):
            url = node.start().url
        yield url
    elif "://" in server:
        yield server
    else:
        with container(server) as url:
            yield url


@pytest.fixture(scope="session")
def engine(engine_url):
    return connect(engine_url)


@contextmanager
def scratch_name(engine):
    """A name of its own. Every index that begins with it is deleted afterwards."""
    name = f"test-{secrets.token_hex(6)}"
    try:
        yield name
    finally:
        # Elasticsearch refuses to delete by wildcard.
        for index in engine.request("GET", f"/{name}*/_alias", expand_wildcards="all"):
            engine.request("DELETE", f"/{index}")


@pytest.fixture
def index_name(engine):
    with scratch_name(engine) as name:
        yield name


@pytest.fixture
def proxy(engine_url):
    with Proxy(engine_url) as running:
        yield running


@pytest.fixture
def impatient(monkeypatch):
    """The usual number of retries, without the waits."""
    for name in ("REQUEST_PAUSES", "BULK_PAUSES"):
        monkeypatch.setattr(retrying, name, [0] * len(getattr(retrying, name)))
