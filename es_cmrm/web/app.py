"""The application: the page, its endpoints, and the guard in front of both."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from es_cmrm.errors import EsCmrmError, UsageError
from es_cmrm.review.click_log import ClickLog
from es_cmrm.review.reviewing import Review
from es_cmrm.review.thumbnails import Thumbnails
from es_cmrm.web.api import about, files, indexing, jobs, keywords, searching
from es_cmrm.web.guard import VIEWS, Guard
from es_cmrm.web.monitoring import Metrics
from es_cmrm.web.options import Offer
from es_cmrm.web.problems import Problem, problem_of

STATIC = Path(__file__).with_name("static")
_BEARER = Depends(HTTPBearer(auto_error=False))


def application(review: Review, token: str, offer: Offer) -> Guard:
    """An ASGI application."""
    gallery = review.gallery
    thumbnails, metrics = Thumbnails(gallery), Metrics(gallery)
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(
        title="es-cmrm",
        version=version("es-cmrm"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        responses={"default": {"model": Problem, "description": "A failure"}},
    )
    for router in (
        about.router(gallery, offer),
        searching.router(gallery, thumbnails, ClickLog(offer.clicks) if offer.clicks else None),
        files.router(gallery, thumbnails, gives_originals=offer.originals),
        keywords.router(gallery),
        indexing.router(gallery, metrics),
        jobs.router(review, metrics),
    ):
        # This only tells the schema of the token. The guard checks it.
        app.include_router(router, prefix="/api", dependencies=[_BEARER])
    app.include_router(metrics.router())
    # Windows may have another type on record, with which a browser runs no module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))
    for view in VIEWS:
        app.add_route(view, lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    for expected in (EsCmrmError, RequestValidationError, HTTPException):
        app.add_exception_handler(expected, _failure)
    return Guard(metrics.timed(app), token, {name.lower() for name in offer.names})


def _failure(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        problem = Problem("request", f"{error.detail}. /api/openapi.json lists the endpoints.")
        return JSONResponse(vars(problem), error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        error = UsageError(_mistakes(request, error))
    status, problem = problem_of(error)
    return JSONResponse(vars(problem), status)


def _mistakes(request: Request, error: RequestValidationError) -> str:
    found = error.errors()
    if found[0]["type"] == "json_invalid":
        return "The body is not valid JSON."
    if found[0]["loc"][0] == "body" and "json" not in request.headers.get("content-type", ""):
        return "Send the body as JSON, with Content-Type: application/json."
    return " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in found)
