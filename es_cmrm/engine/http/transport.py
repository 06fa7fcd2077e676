"""One HTTP exchange through each engine's official client, which is imported only when chosen."""

import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson
import urllib3

from es_cmrm.errors import EngineError

CONNECT_SECONDS = 10
POOL_SIZE = 32


class Unreachable(EngineError):
    """No reply came. The engine may be back soon."""


class TimedOut(EngineError):
    """The engine is there but stuck, so asking again would only prolong the wait."""


class Reply(NamedTuple):
    """A reply with any status. `body` is parsed JSON, other text as it is, or None if empty."""

    status: int
    headers: Mapping[str, str]
    body: Any


class Request(NamedTuple):
    """`target` is a path with its query string, and `subtype` is `json` or `x-ndjson`."""

    method: str
    target: str
    seconds: float
    body: bytes | None = None
    subtype: str = "json"


type Send = Callable[[Request], Reply]
"""Sends a request, and waits its `seconds` for the reply."""


@dataclass(frozen=True)
class Endpoint:
    """An address without secrets, and how to be let in there."""

    url: str
    tls: ssl.SSLContext | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    signer: Any = field(default=None, repr=False)


def plain(endpoint: Endpoint) -> Send:
    """Bare HTTP, only for asking a server which engine it is."""
    pool = urllib3.PoolManager(ssl_context=endpoint.tls, headers=endpoint.headers, retries=False)

    def send(request: Request) -> Reply:
        url = endpoint.url + request.target
        try:
            with pool:
                reply = pool.request(request.method, url, timeout=_timeout(request.seconds))
        except urllib3.exceptions.HTTPError as error:
            raise _no_reply(endpoint.url, error) from None
        return Reply(reply.status, reply.headers, _parse(reply.data.decode(errors="replace")))

    return send


def opensearch(endpoint: Endpoint) -> Send:
    """The `opensearch-py` client."""
    from opensearchpy import TransportError, Urllib3HttpConnection

    address = urlsplit(endpoint.url)
    secure = address.scheme == "https"
    client = Urllib3HttpConnection(
        host=address.hostname or "",
        port=address.port or (None if secure else 80),
        url_prefix=address.path,
        use_ssl=secure,
        ssl_context=endpoint.tls,
        headers=endpoint.headers,
        http_auth=endpoint.signer,
        pool_maxsize=POOL_SIZE,
    )

    def send(request: Request) -> Reply:
        method, target, seconds, body, subtype = request
        headers = {"content-type": f"application/{subtype}", "accept": "application/json"}
        try:
            status, received, text = client.perform_request(
                method, target, None, body, _timeout(seconds), range(600), headers
            )
        except TransportError as error:
            raise _no_reply(endpoint.url, error) from None
        return Reply(status, received, _parse(text))

    return send


def elasticsearch(endpoint: Endpoint, major: int) -> Send:
    """The `elasticsearch` client, speaking the server's major version whatever its own is."""
    from elasticsearch import ApiError, Elasticsearch, TransportError

    address = urlsplit(endpoint.url)
    if not address.port:  # This client has no default port.
        port = 443 if address.scheme == "https" else 80
        address = address._replace(netloc=f"{address.netloc}:{port}")
    tls: dict[str, Any] = {"ssl_context": endpoint.tls} if endpoint.tls else {}
    client = Elasticsearch(
        address.geturl(),
        headers=endpoint.headers,
        max_retries=0,
        connections_per_node=POOL_SIZE,
        **tls,
    )

    def send(request: Request) -> Reply:
        method, target, seconds, body, subtype = request
        media = f"application/vnd.elasticsearch+%s; compatible-with={major}"
        headers = {"content-type": media % subtype, "accept": media % "json"}
        try:
            limited = client.options(request_timeout=seconds)
            reply = limited.perform_request(method, target, headers=headers, body=body)
        except ApiError as error:
            return Reply(error.meta.status, error.meta.headers, error.body)
        except TransportError as error:
            raise _no_reply(endpoint.url, error) from None
        return Reply(
            reply.meta.status, reply.meta.headers, None if method == "HEAD" else reply.body
        )

    return send


def _timeout(seconds: float) -> Any:
    return urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds)


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text or None


def _no_reply(url: str, error: BaseException) -> EngineError:
    """Say what lies at the bottom of a client's nested exceptions."""
    while inner := error.__cause__ or error.__context__:
        if isinstance(error, urllib3.exceptions.ReadTimeoutError):
            return TimedOut(
                f"{url} took the request and did not answer in time. Check its disk and its "
                "load. ES_CMRM_SEARCH_SECONDS sets how long a search may take."
            )
        if isinstance(error, OSError):
            break
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return EngineError(
            f"The certificate of {url} is not trusted: {error.verify_message.rstrip('.')}. "
            "Check the host name, and give the cluster's CA certificate with --ca-file."
        )
    reason = getattr(error, "strerror", None) or " ".join(str(error).split())
    return Unreachable(
        f"Cannot reach {url}: {reason}. "
        "Check that the engine is running, and the address, including http or https."
    )
