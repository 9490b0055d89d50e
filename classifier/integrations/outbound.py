"""The one door for requests to addresses that users give."""

import ipaddress
import socket
import ssl
import string
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, unquote, urljoin

import urllib3
from django.conf import settings
from django.utils import timezone

from classifier.errors import UserError, gettext_noop

MAX_SECONDS = 20.0
MAX_MEGABYTES = 10
MAX_REDIRECTS = 5
MAX_URL_LENGTH = 2000
LONGEST_WAIT = timedelta(days=7)
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class TooMuch(UserError):
    """The answer was too large or too slow. A smaller one may get through."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def retry_after(self) -> timedelta:
        """How long the server asks us to stay away."""
        value = self.headers.get("Retry-After", "").strip()
        with suppress(ValueError, OverflowError):
            if value.isdecimal():
                return min(timedelta(seconds=int(value)), LONGEST_WAIT)
            time = parsedate_to_datetime(value)
            return min(time.replace(tzinfo=time.tzinfo or UTC) - timezone.now(), LONGEST_WAIT)
        return timedelta()

    def require_success(self) -> None:
        if not 200 <= self.status < 300:
            raise UserError(
                gettext_noop("%(host)s answered with HTTP status %(status)s."),
                host=checked_url(self.url).host or "",
                status=self.status,
            )


def checked_url(url: str) -> urllib3.util.Url:
    with suppress(ValueError):
        parts = urllib3.util.parse_url(url)
        fits = len(url) <= MAX_URL_LENGTH and url.isprintable()
        if fits and parts.scheme in ("http", "https") and parts.host:
            return parts
    raise UserError(gettext_noop("Give a whole web address, starting with http:// or https://."))


def is_allowed(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    if any(ip in network for network in settings.ALLOWED_NETWORKS):
        return True
    special = ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False)
    return ip.is_global and not special


def allowed_addresses(host: str) -> list[str]:
    found = [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    if allowed := list(filter(is_allowed, found)):
        return allowed
    raise UserError(
        gettext_noop(
            "%(host)s is a private address. Whoever runs nbweb can allow it with "
            "NBWEB_ALLOWED_NETWORKS."
        ),
        host=host,
    )


def refuse_private(url: str) -> None:
    """Early word for an address that is only saved now. A name that is not found yet may pass."""
    with suppress(OSError, UnicodeError):
        allowed_addresses((checked_url(url).host or "").strip("[]"))


def request(url: str, headers: Mapping[str, str] | None = None, post: bytes | None = None) -> Reply:
    """GET, following redirects, or POST, following none. Any status is a reply."""
    with _Sockets() as sockets:
        for _ in range(MAX_REDIRECTS + 1):
            reply = _exchange(sockets, url, headers or {}, post, reads=post is None)
            target = reply.headers.get("Location")
            if post is not None or reply.status not in (301, 302, 303, 307, 308) or not target:
                return reply
            try:
                # Headers are read as Latin-1, but servers send addresses as raw UTF-8 too.
                url = urljoin(url, quote(target, string.punctuation, "latin-1"))
            except ValueError:
                url = ""
    raise UserError(gettext_noop("The address redirects too many times."))


def call(url: str, headers: Mapping[str, str], post: bytes | None = None) -> Reply:
    """For an API that takes credentials: it follows no redirect, and reads a POST's answer too."""
    with _Sockets() as sockets:
        return _exchange(sockets, url, headers, post, reads=True)


class _Sockets:
    """Opens one request's sockets, to allowed addresses only, and cuts them when time is up.

    A timeout on each read would let a server that drips bytes hold us for ever.
    """

    def __enter__(self) -> "_Sockets":
        self.opened: list[socket.socket] = []
        self.late = False
        self.timer = threading.Timer(MAX_SECONDS, self._cut)
        self.timer.daemon = True
        self.timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.timer.cancel()
        for opened in self.opened:
            opened.close()

    def connect(self, host: str, port: int) -> socket.socket:
        """Connects to the very address that it checked, so no second look-up can swap it."""
        allowed = allowed_addresses(host)[:3]
        for address in allowed[:-1]:
            with suppress(OSError):
                return self._open(address, port)
        return self._open(allowed[-1], port)

    def _open(self, address: str, port: int) -> socket.socket:
        opened = socket.create_connection((address, port), MAX_SECONDS / 4)
        # A copy, since TLS takes the socket itself over.
        self.opened.append(opened.dup())
        if self.late:
            self._cut()
        opened.settimeout(MAX_SECONDS)
        return opened

    def _cut(self) -> None:
        self.late = True
        for opened in self.opened:
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)


def _exchange(
    sockets: _Sockets, url: str, headers: Mapping[str, str], post: bytes | None, *, reads: bool
) -> Reply:
    parts = checked_url(url)
    host = parts.host or ""
    own_headers = urllib3.make_headers(
        accept_encoding="gzip",
        user_agent="nbweb",
        basic_auth=unquote(parts.auth, "latin-1") if parts.auth else None,
    )
    pool: Any = urllib3.connection_from_url(url, retries=False, timeout=MAX_SECONDS)

    class Guarded(pool.ConnectionCls):
        def _new_conn(self) -> socket.socket:
            return sockets.connect(self.host, self.port)

    pool.ConnectionCls = Guarded
    try:
        with pool:
            response = pool.urlopen(
                "GET" if post is None else "POST",
                parts.request_uri,
                body=post,
                headers=own_headers | dict(headers),
                redirect=False,
                preload_content=False,
            )
            with response:
                content = _read(response, host) if reads else b""
        if sockets.late:
            raise TimeoutError
    except UserError:
        raise
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        kind = TooMuch if sockets.late else UserError
        raise kind(_reason(error, sockets.late), host=host) from None
    return Reply(url, response.status, response.headers, content)


def _read(response: urllib3.HTTPResponse, host: str) -> bytes:
    content = bytearray()
    for chunk in response.stream(2**16):
        content += chunk
        if len(content) > MAX_MEGABYTES * 2**20:
            raise TooMuch(
                gettext_noop("%(host)s sent more than the limit of %(limit)s MB."),
                host=host,
                limit=MAX_MEGABYTES,
            )
    return bytes(content)


def _reason(error: Exception, late: bool) -> str:
    causes = [error, *error.args]
    if late or any(isinstance(c, TimeoutError | urllib3.exceptions.TimeoutError) for c in causes):
        return gettext_noop("%(host)s took too long to answer.")
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        return gettext_noop("No server called %(host)s was found.")
    if any(isinstance(cause, ssl.SSLError) for cause in causes):
        return gettext_noop(
            "No secure connection to %(host)s could be made. Check its certificate."
        )
    return gettext_noop("%(host)s could not be reached, or broke off its answer.")
