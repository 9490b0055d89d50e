"""The example in deploy/, in a real nginx."""

import re
import shutil
from pathlib import Path

import pytest
import trustme
import urllib3
from django.contrib.auth.hashers import PBKDF2PasswordHasher, make_password

from benchmarks.harness.servers import servers, until
from classifier.models import SignInAttempt
from tests.support.factories import PASSWORD
from tests.support.processes import serving

EXAMPLE = Path(__file__).parent.parent.parent / "deploy" / "nginx.conf"
NAME = "tags.example.com"


def start_nginx(started, upstream):
    folder, port, authority = started.folder(), started.port(), trustme.CA()
    certificate = authority.issue_cert(NAME)
    certificate.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    certificate.private_key_pem.write_to_path(folder / "privkey.pem")
    site = EXAMPLE.read_text().replace("127.0.0.1:8000", upstream)
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("listen 80", f"listen 127.0.0.1:{started.port()}")
    site = re.sub("/etc/ssl/nbweb|/var/log/nginx", str(folder), site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    site += "access_log off;" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; pid {folder}/pid; events {{}} http {{ {site} }}"
    (folder / "nginx.conf").write_text(main)
    started.run("nginx", ["nginx", "-e", "stderr", "-c", folder / "nginx.conf"], folder)
    return urllib3.HTTPSConnectionPool(
        "127.0.0.1",
        port,
        ca_cert_data=authority.cert_pem.bytes().decode(),
        server_hostname=NAME,
        source_address=("127.0.0.9", 0),
        retries=False,
    )


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not on the PATH")
def test_signing_in_through_the_proxy(admin):
    variables = {"NBWEB_HTTPS": "1", "NBWEB_ALLOWED_HOSTS": NAME}
    with serving("--no-worker", **variables) as server, servers() as started:
        proxy = start_nginx(started, server.url.removeprefix("http://"))
        headers = {"Host": NAME, "Origin": f"https://{NAME}", "X-Forwarded-For": "203.0.113.9"}
        page = until(
            lambda: proxy.request("GET", "/sign-in/", headers=headers), urllib3.exceptions.HTTPError
        )
        assert "max-age" in page.headers["Strict-Transport-Security"]
        headers["Cookie"] = page.headers["Set-Cookie"].partition(";")[0]
        form = {"username": "admin", "csrfmiddlewaretoken": headers["Cookie"].partition("=")[2]}
        proxy.request("POST", "/sign-in/", headers=headers, fields=form | {"password": "wrong"})
        assert SignInAttempt.objects.get().address == "127.0.0.9"
        # The tests' own quick hash is one that a real server does not know.
        admin.password = make_password(PASSWORD, hasher=PBKDF2PasswordHasher())
        admin.save()
        form["password"] = PASSWORD
        signed_in = proxy.request("POST", "/sign-in/", headers=headers, fields=form)
        assert signed_in.status == 302
        assert re.search("sessionid=[^,]+,[^,]+Secure", signed_in.headers["Set-Cookie"])
