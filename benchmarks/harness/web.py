"""Servers on this machine for a benchmark to talk to, and a small client for them."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPMessage
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any, NamedTuple

import psutil

START_SECONDS = 900


class Reply(NamedTuple):
    headers: HTTPMessage
    body: bytes


@dataclass
class Server:
    """A running server. Its client keeps cookies, and follows no redirect."""

    port: int
    process: psutil.Process
    folder: Path
    headers: dict[str, str] = field(default_factory=dict)
    cookies: SimpleCookie = field(default_factory=SimpleCookie)

    def request(self, method: str, path: str, body: bytes | None = None, **headers: str) -> Reply:
        cookie = "; ".join(f"{name}={one.value}" for name, one in self.cookies.items())
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=3600)
        try:
            connection.request(method, path, body, self.headers | {"Cookie": cookie} | named)
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {content[:500]!r}")
        for line in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(line)
        return Reply(response.headers, content)

    def call(self, method: str, path: str, data: Any = None) -> Any:
        body = None if data is None else json.dumps(data).encode()
        content = self.request(method, path, body, Content_Type="application/json").body
        return json.loads(content) if content else None

    def submit(self, path: str, **fields: str | Path) -> str:
        """Send a form as a browser would, and return the address that it leads to."""
        boundary, body = uuid.uuid4().hex, b""
        for name, value in (
            fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"].value}
        ).items():
            about = f'Content-Disposition: form-data; name="{name}"'
            about += f'; filename="{value.name}"' if isinstance(value, Path) else ""
            content = value.read_bytes() if isinstance(value, Path) else value.encode()
            body += f"--{boundary}\r\n{about}\r\n\r\n".encode() + content + b"\r\n"
        body += f"--{boundary}--\r\n".encode()
        kind = f"multipart/form-data; boundary={boundary}"
        return self.request("POST", path, body, Content_Type=kind).headers["Location"]

    def cpu_seconds(self) -> float:
        """Of the server and all that it has started, ended or not."""
        processes = [self.process, *self.process.children(recursive=True)]
        return sum(sum(process.cpu_times()[:4]) for process in processes)


def medians(tasks: list[Callable[[Any], object]], inputs: list[Any]) -> list[float]:
    """In milliseconds. The tasks take turns in ten rounds, so a busy moment costs them alike."""
    times: list[list[float]] = [[] for _ in tasks]
    for round in range(10):
        for task, own in zip(tasks, times, strict=True):
            for one in inputs[round::10]:
                start = time.perf_counter()
                task(one)
                own.append(time.perf_counter() - start)
    return [statistics.median(own) * 1000 for own in times]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(
    command: Sequence[str], environment: Mapping[str, str], port: int, folder: Path, health: str
) -> Iterator[Server]:
    """Run a command until the block ends. Its output goes to server.log in the folder."""
    log = folder / "server.log"
    with log.open("wb") as output:
        process = psutil.Popen(
            command, env=os.environ | environment, cwd=folder, stdout=output, stderr=output
        )
    server, deadline = Server(port, process, folder), time.monotonic() + START_SECONDS
    try:
        while True:
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-2000:]}")
            with suppress(ConnectionError):
                server.request("GET", health)
                break
            time.sleep(0.1)
        yield server
    finally:
        process.terminate()
        process.wait()


@contextmanager
def nbweb() -> Iterator[Server]:
    """`nbweb serve` with its worker on an empty data folder, and a site admin signed in."""
    manage = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
    with tempfile.TemporaryDirectory() as folder:
        environment = {"NBWEB_DATA": folder, "NBWEB_DATABASE_URL": "", "NBWEB_BROKER_URL": ""}
        password, port = uuid.uuid4().hex, free_port()
        create = f"User.objects.create_superuser('admin', password='{password}')"
        for arguments in (["migrate"], ["shell", "-c", create]):
            subprocess.run([*manage, *arguments, "-v0"], env=os.environ | environment, check=True)
        command = [*manage, "serve", "--port", str(port)]
        with serving(command, environment, port, Path(folder), "/healthz") as server:
            server.request("GET", "/sign-in/")
            server.submit("/sign-in/", username="admin", password=password)
            yield server
