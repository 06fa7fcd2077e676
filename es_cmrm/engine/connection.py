"""From an address, and the secrets in the environment, to an engine."""

import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from es_cmrm.choices import NODE_NAMES
from es_cmrm.engine.embedded.distribution import VERSION
from es_cmrm.engine.embedded.node import Access, Node
from es_cmrm.engine.http import retrying, transport
from es_cmrm.engine.http.client import Engine, Refused, is_passing, search_seconds
from es_cmrm.engine.http.transport import Endpoint, Reply, Request, Unreachable
from es_cmrm.errors import EngineError, UsageError
from es_cmrm.home import home

# Elasticsearch 8 and 9 both understand this version's media types.
OLDEST_ELASTICSEARCH = 8


@dataclass(frozen=True, repr=False)
class Connection:
    """Where the engine is. With no `url` and no `cloud_id`, it is the embedded node.

    `aws_region` turns on SigV4. `aws_service` is `es` or `aoss`; by default the host name decides.
    """

    url: str | None = None
    cloud_id: str | None = None
    ca_file: Path | str | None = None
    aws_region: str | None = None
    aws_service: str | None = None

    @classmethod
    def of(cls, given: Connection | str | None) -> Connection:
        """What a caller's `url` means. None is ES_CMRM_URL, as it is for the commands."""
        return given if isinstance(given, Connection) else cls(given or os.getenv("ES_CMRM_URL"))

    @property
    def embedded(self) -> bool:
        """Whether it names no engine of the user's own."""
        return not (self.url or self.cloud_id)

    def __repr__(self) -> str:
        shown = vars(self) | {"url": self.url and re.sub(r"(?s)^(\w+://)?.*@", r"\1", self.url)}
        fields = (f"{name}={value!r}" for name, value in shown.items() if value)
        return f"Connection({', '.join(fields)})"


def connect(connection: Connection | str | None = None) -> Engine:
    """The engine at an address, or else the embedded node, which is started if need be."""
    connection = Connection.of(connection)
    if not connection.embedded:
        return _remote(connection)
    if connection.ca_file or connection.aws_region:
        raise UsageError("--ca-file and --aws-region need the engine's address. Add --url.")
    return _embedded()


def _embedded() -> Engine:
    """This home's node, wherever it listens at the time of each request."""
    home()
    node = Node()

    @lru_cache(maxsize=1)
    def client(access: Access) -> transport.Send:
        return transport.opensearch(Endpoint(access.url, headers=access.password.headers))

    def send(request: Request) -> Reply:
        # Once the node has ended, whatever took its port must get no request and no password.
        if access := node.access():
            return client(access)(request)
        raise Unreachable("The embedded node is not running. Run `es-cmrm node start`.")

    return Engine(node.start().url, "opensearch", VERSION, False, send)


def _remote(connection: Connection) -> Engine:
    address = _address(connection)
    url = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
    endpoint = Endpoint(url, _tls(connection.ca_file) if address.scheme == "https" else None)
    if not connection.aws_region:
        endpoint = replace(endpoint, headers=_authorization(address))
        return _identify(endpoint, transport.plain(endpoint))
    service = connection.aws_service or ("aoss" if ".aoss." in url else "es")
    endpoint = replace(endpoint, signer=_aws_signer(connection.aws_region, service))
    send = transport.opensearch(endpoint)
    if service == "aoss":
        return Engine(url, "opensearch", "", True, send)
    return _identify(endpoint, send)


def _greeting(url: str, send: transport.Send) -> Reply:
    """The reply to `GET /`. A mistaken address fails at once; only a busy server is waited for."""

    def ask() -> Reply:
        reply = send(Request("GET", "/", search_seconds()))
        # A key that is limited to some indices gets 403 here, and is good for all that we do.
        if reply.status not in (200, 403):
            raise Refused(url, reply.status, reply.body)
        return reply

    return retrying.retried(
        ask, lambda error: isinstance(error, Refused) and is_passing(error), retrying.REQUEST_PAUSES
    )


def _identify(endpoint: Endpoint, send: transport.Send) -> Engine:
    url = endpoint.url
    greeting = _greeting(url, send)
    headers = greeting.headers
    if greeting.status == 403:
        # Elasticsearch leaves its header off a refusal, and lets any key ask who it is.
        headers = send(Request("GET", "/_security/_authenticate", search_seconds())).headers
    body = greeting.body if isinstance(greeting.body, dict) else {}
    about = body["version"] if isinstance(body.get("version"), dict) else {}
    version = about.get("number", "")
    if headers.get("x-elastic-product") == "Elasticsearch":
        major = int(version.partition(".")[0] or OLDEST_ELASTICSEARCH)
        if major >= OLDEST_ELASTICSEARCH:
            client = transport.elasticsearch(endpoint, major)
            serverless = about.get("build_flavor") == "serverless"
            return Engine(url, "elasticsearch", version, serverless, client)
    elif "opensearch" in str(body).lower() or "security_exception" in str(body):
        embedded = (body.get("cluster_name"), body.get("name")) == NODE_NAMES
        client = transport.opensearch(endpoint)
        return Engine(url, "opensearch", version, False, client, embedded=embedded)
    if greeting.status != 200:
        raise Refused(url, greeting.status, greeting.body)
    raise EngineError(f"{url} is not Elasticsearch 8 or later, nor OpenSearch. Check the address.")


def _address(connection: Connection) -> SplitResult:
    if connection.url and connection.cloud_id:
        raise UsageError("Give --url (or ES_CMRM_URL) or --cloud-id, not both.")
    try:
        address = urlsplit((connection.url or _cloud_url(str(connection.cloud_id))).strip())
        # An @ after the host means that a password's / ? or # has cut the address short.
        stray = "@" in address.path or address.query or address.fragment
        if address.scheme in ("http", "https") and address.hostname and not stray:
            _ = address.port  # Raises if it is not a number.
            return address
    except ValueError:
        pass
    # The address is not quoted: there is no telling which part of a malformed one is a password.
    raise UsageError(
        "The engine's address is malformed. Write it as http://host:9200 or https://host:9200, "
        "and put a password in ES_CMRM_PASSWORD."
    )


def _cloud_url(cloud_id: str) -> str:
    from elastic_transport.client_utils import parse_cloud_id

    try:
        host, port = parse_cloud_id(cloud_id).es_address or ("", 0)
    except ValueError:
        raise UsageError("The Cloud ID is malformed. Copy it from the deployment's page.") from None
    return f"https://{host}:{port}"


def _tls(ca_file: Path | str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UsageError(f"Cannot read a PEM certificate from {ca_file}: {error}") from None
    if not ca_file:
        import certifi

        context.load_verify_locations(certifi.where())  # Python on macOS has no roots of its own.
    # Strict checking rejects the CAs that the engines generate for themselves.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _authorization(address: SplitResult) -> dict[str, str]:
    """A user in the address comes first, then an API key, then a user in the environment."""
    key = os.environ.get("ES_CMRM_API_KEY", "").strip()
    if key and not address.username:
        if not re.fullmatch("[!-~]+", key):
            raise UsageError("ES_CMRM_API_KEY holds a space or a character that no key has.")
        return {"authorization": f"ApiKey {_base64(key) if ':' in key else key}"}
    user = unquote(address.username or "") or os.environ.get("ES_CMRM_USERNAME")
    password = unquote(address.password or "") or os.environ.get("ES_CMRM_PASSWORD", "")
    return {"authorization": f"Basic {_base64(f'{user}:{password}')}"} if user else {}


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()


def _aws_signer(region: str, service: str) -> Any:
    try:
        import boto3
        from botocore.exceptions import BotoCoreError
    except ImportError:
        raise UsageError("--aws-region needs boto3. Install es-cmrm's `aws` extra.") from None
    from opensearchpy import Urllib3AWSV4SignerAuth

    try:
        credentials = boto3.Session().get_credentials()
    except BotoCoreError as error:
        raise EngineError(f"Cannot load the AWS credentials: {error}") from None
    if credentials is None:
        raise EngineError("No AWS credentials were found. Set AWS_PROFILE or the AWS_* keys.")
    return Urllib3AWSV4SignerAuth(credentials, region, service)
