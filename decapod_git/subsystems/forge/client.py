"""Calling a forge's API. The token goes to that API's own host, and into no message."""

import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import msgspec

from decapod_git import __version__, clock, files
from decapod_git.errors import Fault
from decapod_git.git import credentials
from decapod_git.git.repo import Repo
from decapod_git.subsystems.forge.site import Site
from decapod_git.subsystems.forge.tokens import Token
from decapod_git.text import one_line

T = TypeVar("T")

_DEFAULT_TIMEOUT = "10s"
_MOST_PAGES = 100
_MOST_BYTES = 32 << 20
_MOST_REDIRECTS = 3
_LONGEST_PAUSE = 5
_USUAL_WAIT = 60
_LONGEST_WAIT = 3600
_REASON_WIDTH = 300
_SECONDS = r"[0-9]{1,12}"
_CHECK_SETTINGS = "Check `git config decapod.forge` and `decapod.forgeUrl`."


class Refused(Fault):
    """The forge would not do this one thing. It may well answer the next question."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__("forge_refused", message)
        self.status = status


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _seconds_to_wait(response: httpx2.Response, body: bytes) -> float | None:
    """None unless the answer is a rate limit."""
    headers = response.headers
    is_used_up = headers.get("x-ratelimit-remaining") == "0"
    says_so = is_used_up or "retry-after" in headers or b"rate limit" in body
    if response.status_code != 429 and not (response.status_code == 403 and says_so):
        return None
    if re.fullmatch(_SECONDS, headers.get("retry-after", "")):
        return int(headers["retry-after"])
    reset = headers.get("ratelimit-reset", "")
    if is_used_up:
        reset = headers.get("x-ratelimit-reset", "")
    if re.fullmatch(_SECONDS, reset):
        return max(0, int(reset) - time.time())
    return _USUAL_WAIT


def _within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError. The library's own timeout begins again with each byte that comes."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _trust(repo: Repo, api: str) -> ssl.SSLContext | bool:
    authorities = credentials.certificate_file(repo, api)
    if not authorities:
        return True
    try:
        return ssl.create_default_context(cafile=authorities)
    except OSError as error:
        message = f"Cannot read {one_line(authorities)}, git's http.sslCAInfo: {error.strerror}"
        raise Fault("forge_unreachable", message) from None


class Client:
    """`api` is the URL that paths are added to."""

    def __init__(
        self, repo: Repo, site: Site, token: Token, api: str, headers: Mapping[str, str] = {}
    ) -> None:
        self._site = site
        self._token = token
        self._api = api
        self._patience = repo.config_seconds("decapod.timeout", _DEFAULT_TIMEOUT)
        self._limit_file: Path = repo.private_dir / "forge-rate-limit"
        ours = {"Accept": "application/json", "User-Agent": f"git-decapod/{__version__}"}
        try:
            self._http = httpx2.Client(
                headers={**ours, **headers, "Authorization": token.header},
                timeout=self._patience,
                verify=_trust(repo, api),
            )
            httpx2.URL(api)
        except (ValueError, ImportError, OSError, httpx2.InvalidURL) as error:
            # The address, or a proxy or a certificate that the environment names, is of no use.
            raise self._unreachable(error) from None

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, shape: type[T], **query: Any) -> T:
        url = httpx2.URL(self._api + path, params=query)
        return self._decode(self._call("GET", url, None)[1], shape)

    def send(self, method: str, path: str, fields: Mapping[str, Any], shape: type[T]) -> T:
        return self._decode(self._call(method, httpx2.URL(self._api + path), fields)[1], shape)

    def pages(self, path: str, shape: type[T], **query: Any) -> Iterator[T]:
        """Every item of a list. A page is asked for only once it is needed."""
        first = httpx2.URL(self._api + path, params=query)
        url = first
        seen = 0
        for page in range(1, _MOST_PAGES + 1):
            response, body = self._call("GET", url, None)
            items: list[T] = self._decode(body, list[shape])  # type: ignore[valid-type]
            yield from items
            seen += len(items)
            link = response.links.get("next", {}).get("url")
            total = response.headers.get("x-total-count", "")
            is_short_of_total = bool(items) and total.isdecimal() and seen < int(total)
            # GitLab drops what may not be read after it has cut the pages, so one may be empty.
            if not (link or is_short_of_total or response.headers.get("x-next-page")):
                return
            url = self._within_api(first, link) or first.copy_set_param("page", page + 1)
        raise Refused(0, f"{self._site.name} lists more than the limit of {_MOST_PAGES} pages.")

    def _within_api(self, url: httpx2.URL, link: str | None) -> httpx2.URL | None:
        """Behind a proxy, a forge's links may name another host or path than we were given."""
        with suppress(httpx2.InvalidURL, ValueError):
            if link and str(url.join(link)).startswith(f"{self._api}/"):
                return url.join(link)
        return None

    def _decode(self, body: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self._token.hide_in_answer(body), type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Fault(
                "forge_unreachable",
                f"{self._api} does not answer as {self._site.name} does ({self._safe(error)}). "
                + _CHECK_SETTINGS,
            ) from None

    def _safe(self, said: object) -> str:
        return one_line(self._token.hide_in(str(said)), _REASON_WIDTH)

    def _call(
        self, method: str, url: httpx2.URL, fields: Mapping[str, Any] | None
    ) -> tuple[httpx2.Response, bytes]:
        self._require_no_limit()
        response, body = self._follow(method, url, fields)
        wait = _seconds_to_wait(response, body)
        if wait is not None and wait <= _LONGEST_PAUSE:
            time.sleep(wait)
            response, body = self._follow(method, url, fields)
            wait = _seconds_to_wait(response, body)
        if wait is not None:
            raise self._begin_limit(wait)
        if not response.is_success:
            raise self._failure(response.status_code, body)
        return response, body

    def _follow(
        self, method: str, url: httpx2.URL, fields: Mapping[str, Any] | None
    ) -> tuple[httpx2.Response, bytes]:
        """A renamed project redirects. The library would follow with GET, and to any host."""
        for _ in range(_MOST_REDIRECTS + 1):
            response, body = self._exchange(method, url, fields)
            if not response.has_redirect_location:
                return response, body
            try:
                target = url.join(response.headers["location"])
            except (httpx2.InvalidURL, ValueError) as error:
                raise self._unreachable(error) from None
            if _origin(target) != _origin(url):
                raise Fault(
                    "forge_unreachable",
                    f"{self._site.root} redirects to {target.scheme}://{target.netloc.decode()}, "
                    "which gets no token. If that is the forge, change the remote's URL.",
                )
            url = target
        raise Fault("forge_unreachable", f"{self._site.root} redirects in a circle.")

    def _exchange(
        self, method: str, url: httpx2.URL, fields: Mapping[str, Any] | None
    ) -> tuple[httpx2.Response, bytes]:
        try:
            return _within(self._patience, lambda: self._read(method, url, fields))
        except (TimeoutError, httpx2.TimeoutException):
            silence = f"gave no answer in {self._patience} s (git config decapod.timeout)"
            raise Fault("forge_unreachable", f"{self._site.root} {silence}.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise self._unreachable(error) from None

    def _read(
        self, method: str, url: httpx2.URL, fields: Mapping[str, Any] | None
    ) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        with self._http.stream(method, url, json=fields) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES:
                    raise Refused(0, f"An answer is over the limit of {_MOST_BYTES >> 20} MiB.")
        return response, bytes(body)

    def _unreachable(self, error: Exception) -> Fault:
        return Fault("forge_unreachable", f"Cannot reach {self._site.root}: {self._safe(error)}")

    def _failure(self, status: int, body: bytes) -> Fault:
        name = self._site.name
        source = self._token.source
        if status == 401:
            message = f"{name} refuses the token in {source}. It is wrong, or has expired."
            return Fault("token_refused", message)
        complaint = _complaint(body)
        if status == 404 and complaint is None:
            return Refused(status, f"{self._api} is not {name}'s API. {_CHECK_SETTINGS}")
        said = self._safe(complaint or "no reason given.")
        if status >= 500:
            return Fault("forge_unreachable", f"{name} failed with {status}: {said}")
        message = f"{name} answers {status}: {said}"
        if status in (403, 404):
            message += f" The token in {source} may lack access to {self._site.project}."
        return Refused(status, message)

    def _require_no_limit(self) -> None:
        """A forge may ban a client that keeps asking, so the limit outlasts this command."""
        try:
            until = self._limit_file.read_text()
        except OSError:
            return
        if clock.now() < until:
            raise self._limited(until)

    def _begin_limit(self, wait: float) -> Fault:
        until = clock.later(clock.now(), min(wait, _LONGEST_WAIT))
        with suppress(OSError):
            files.replace_file(self._limit_file, until.encode())
        return self._limited(until)

    def _limited(self, until: str) -> Fault:
        message = f"{self._site.name}'s rate limit is used up until {clock.brief(until)}."
        return Fault("rate_limited", message)


class _Complaint(msgspec.Struct):
    """The forges' error bodies, laid over one another."""

    message: Any = None
    errors: Any = None
    error: Any = None
    error_description: Any = None


def _complaint(body: bytes) -> str | None:
    """None for a body that is not an API's."""
    try:
        complaint = msgspec.json.decode(body, type=_Complaint)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    parts = [str(part) for part in msgspec.structs.astuple(complaint) if part]
    return " ".join(parts).rstrip(".") + "."
