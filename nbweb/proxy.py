"""Taking the client's address and scheme from a reverse proxy, and from nobody else."""

from collections.abc import Callable
from ipaddress import IPv6Address, ip_address

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

Responder = Callable[[HttpRequest], HttpResponse]


def behind_proxy(get_response: Responder) -> Responder:
    if not settings.TRUSTED_PROXIES:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if _is_proxy(meta.get("REMOTE_ADDR", "")):
            if meta.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip() == "https":
                meta["wsgi.url_scheme"] = "https"
            # Each proxy adds its peer at the end. What comes before the client is its own claim.
            hops = meta.get("HTTP_X_FORWARDED_FOR", "").replace(",", " ").split()
            while hops and _is_proxy(meta["REMOTE_ADDR"]):
                meta["REMOTE_ADDR"] = hops.pop()
        return get_response(request)

    return middleware


def _is_proxy(written: str) -> bool:
    try:
        address = ip_address(written)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return any(address in network for network in settings.TRUSTED_PROXIES)
