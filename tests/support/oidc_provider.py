"""A local OpenID Connect provider: discovery, keys, and the code flow with PKCE."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import RSAKey


def new_key():
    return RSAKey.generate_key(2048, {"kid": "one"})


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = new_key()
        self.codes = {}
        self.profile = {}

    def approve(self, address, subject, key=None, **changes):
        """What a person does at the provider's page. Returns where the browser goes next."""
        asked = dict(parse_qsl(urlsplit(address).query))
        now = int(time.time())
        claims = {"iss": self.issuer, "sub": subject, "aud": asked["client_id"], "iat": now}
        claims |= {"exp": now + 60, "nonce": asked["nonce"], "preferred_username": subject}
        id_token = jwt.encode({"alg": "RS256", "kid": "one"}, claims | changes, key or self.key)
        code = uuid4().hex
        self.codes[code, asked["code_challenge"]] = id_token
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        if self.path == "/keys":
            return self.answer(keys=[self.server.key.as_dict(private=False)])
        if self.path == "/userinfo":
            assert self.headers["Authorization"] == "Bearer access"
            return self.answer(**self.server.profile)
        return self.answer(
            userinfo_endpoint=f"{issuer}/userinfo",
            issuer=issuer,
            authorization_endpoint=f"{issuer}/authorize",
            token_endpoint=f"{issuer}/token",
            jwks_uri=f"{issuer}/keys",
        )

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = create_s256_code_challenge(sent["code_verifier"])
        id_token = self.server.codes.pop((sent["code"], challenge))
        self.answer(access_token="access", token_type="Bearer", id_token=id_token)

    def answer(self, **body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@contextmanager
def running_provider(tls=None):
    with Provider() as provider:
        if tls:
            provider.socket = tls.wrap_socket(provider.socket, server_side=True)
            provider.issuer = provider.issuer.replace("http:", "https:")
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        provider.shutdown()
