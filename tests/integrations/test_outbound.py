"""The guard is tried on a local server and on made-up name look-ups. Nothing else is contacted."""

import gzip
import socket
import ssl
import time
from datetime import timedelta

import pytest
import trustme
from django.utils.http import http_date

from classifier.errors import UserError
from classifier.integrations import outbound
from tests.support.local_web import local_web


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    """Records each connection, and makes none but to 127.0.0.1."""
    tried, connect = [], socket.create_connection

    def local_only(address, *rest):
        tried.append(address[0])
        if address[0] != "127.0.0.1":
            raise ConnectionRefusedError
        return connect(address, *rest)

    monkeypatch.setattr(socket, "create_connection", local_only)
    return tried


@pytest.fixture
def names(monkeypatch):
    """Each look-up of a name in this dict gives its next address."""
    known, look_up = {}, socket.getaddrinfo

    def pretend(host, port, *rest, **options):
        if host == "127.0.0.1":
            return look_up(host, port, *rest, **options)
        if not known.get(host):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (known[host].pop(0), port))]

    monkeypatch.setattr(socket, "getaddrinfo", pretend)
    return known


def test_which_addresses_are_allowed():
    private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1"
    private += (
        " :: ::1 fe80::1 fc00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    )
    assert [address for address in private.split() if outbound.is_allowed(address)] == []
    assert all(map(outbound.is_allowed, ["93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14"]))


@pytest.mark.parametrize(
    "url", ["file:///x", "ftp://a.test/", "a.test", "http://", "http://a\r\nb"]
)
def test_only_web_addresses_are_taken(url):
    with pytest.raises(UserError, match="whole web address"):
        outbound.request(url)


def test_loopback_is_refused_by_default(web, settings, connections):
    settings.ALLOWED_NETWORKS = []
    with pytest.raises(UserError, match="private address"):
        outbound.request(web.put("/"))
    assert connections == []


def test_each_redirect_is_checked(web, names, connections):
    names["inside.test"] = ["10.0.0.1"]
    with pytest.raises(UserError, match=r"inside\.test is a private address"):
        outbound.request(web.put("/", status=302, Location="http://inside.test/"))
    assert connections == ["127.0.0.1"]
    with pytest.raises(UserError, match="whole web address"):
        outbound.request(web.put("/", status=302, Location="file:///x"))
    with pytest.raises(UserError, match="too many times"):
        outbound.request(web.put("/", status=302, Location="/"))


def test_the_checked_address_is_the_one_connected_to(web, names, connections):
    names["shifty.test"] = ["127.0.0.1", "10.0.0.1"]
    web.put("/", "fine")
    assert outbound.request(f"http://shifty.test:{web.server_port}/").content == b"fine"
    assert connections == ["127.0.0.1"]


def test_a_password_does_not_follow_a_redirect_elsewhere(web, names):
    names["other.test"] = ["127.0.0.1"]
    url = web.put(
        "/",
        status=302,
        Location=f"http://other.test:{web.server_port}/新闻".encode().decode("latin-1"),
    )
    web.put("/%E6%96%B0%E9%97%BB", "found")
    assert outbound.request(url.replace("//", "//name:word@")).content == b"found"
    assert [sent.headers["Authorization"] for sent in web.requests] == ["Basic bmFtZTp3b3Jk", None]


def test_size_is_capped_after_unpacking(web):
    url = web.put("/", gzip.compress(bytes(11 * 2**20)), Content_Encoding="gzip")
    with pytest.raises(UserError, match="limit of 10 MB"):
        outbound.request(url)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_server_is_cut_off(web, monkeypatch, start):
    def drip(stream):
        stream.write(start)
        for _ in range(500):
            stream.write(b"x")
            time.sleep(0.02)

    monkeypatch.setattr(outbound, "MAX_SECONDS", 0.3)
    with pytest.raises(UserError, match="too long"):
        outbound.request(web.put("/", drip))


def test_certificates_are_checked(web, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with local_web(tls) as secure:
        with pytest.raises(UserError, match="certificate"):
            outbound.request(secure.put("/", "safe"))
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert outbound.request(secure.url).content == b"safe"


def test_an_unknown_name_is_named(names):
    with pytest.raises(UserError, match=r"No server called nowhere\.test"):
        outbound.request("http://nowhere.test/")


def test_retry_after_is_seconds_or_a_date():
    def wait(value):
        return outbound.Reply("", 429, {"Retry-After": value}, b"").retry_after

    assert wait("120") == timedelta(minutes=2)
    assert timedelta(minutes=59) < wait(http_date(time.time() + 3600)) <= timedelta(hours=1)
    assert wait("soon") == timedelta()
