"""How files are asked of a web server."""

from typing import Any
from urllib.parse import quote

import aiohttp
import tenacity

from ..core.errors import RootCVError

ATTEMPTS = 5
FIRST_WAIT = 0.5  # seconds; doubled each time
_LONGEST_WAIT = 60
_BUSY = (408, 429, 500, 502, 503, 504)


def as_sent(url: str) -> str:
    """With only what cannot be sent escaped. A signature is void if %2F becomes / on the way."""
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def options() -> dict[str, Any]:
    """For fsspec's file system. aiohttp would otherwise spell URLs and redirects its own way."""
    client = {"middlewares": (_ask,), "requote_redirect_url": False}
    return {"encoded": True, "client_kwargs": client}


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status in _BUSY
    # A host that cannot be reached at all is more likely a typing error.
    broken = isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError)
    return broken and not isinstance(error, aiohttp.ClientConnectorError)


def _wait(state: Any) -> float:
    headers = getattr(state.outcome.exception(), "headers", None) or {}
    asked = headers.get("Retry-After", "")
    doubling = tenacity.wait_exponential(FIRST_WAIT)(state)
    return min(max(doubling, int(asked) if asked.isdecimal() else 0), _LONGEST_WAIT)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_is_passing),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=_wait,
    reraise=True,
)
async def _ask(request: Any, send: Any) -> Any:
    response = await send(request)
    if response.status in _BUSY:
        response.raise_for_status()
    if response.status == 206:
        await response.read()  # here, so that a connection that breaks is tried again
    elif response.status == 200 and "Range" in request.headers:
        response.close()
        raise RootCVError(
            f"{request.url.with_query(None)} cannot be read in place: its server does not take "
            "range requests, or sends a web page instead. Download the file first."
        )
    return response
