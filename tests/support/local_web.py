"""A web server on the loopback address that answers as the test says."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class LocalWeb(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []

    def put(self, path, body=b"", status=200, **headers):
        """`body` is text, bytes, or a function that writes the whole answer to a stream."""
        self.pages[path] = body.encode() if isinstance(body, str) else body, status, headers
        return self.url + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(
            SimpleNamespace(path=self.path, headers=self.headers, body=sent)
        )
        body, status, headers = self.server.pages.get(self.path, (b"", 404, {}))
        if "ETag" in headers and self.headers["If-None-Match"] == headers["ETag"]:
            body, status = b"", 304
        with suppress(OSError):
            if callable(body):
                body(self.wfile)
                return
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def local_web(tls=None):
    with LocalWeb() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
