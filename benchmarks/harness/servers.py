"""PostgreSQL, Redis and an S3 server of our own on 127.0.0.1, to start, kill and start again.

They need Linux. S3 is SeaweedFS if `weed` is on the PATH, and otherwise moto.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

PATIENCE = 300
KEYS = {"accessKey": "nbweb", "secretKey": "a-key-for-this-run"}


def until(attempt: Callable[[], Any], *passing: type[Exception], seconds: float = PATIENCE) -> Any:
    """Try until it gives something true. `passing` are the errors to bear meanwhile."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := attempt():
                return value
            error = None
        except passing as caught:
            error = caught
        if time.monotonic() > deadline:
            raise TimeoutError(f"{attempt} did not succeed in {seconds} s") from error
        time.sleep(0.05)


@dataclass
class Program:
    command: list[Any]
    log: Path
    options: dict[str, Any] = field(default_factory=dict)
    process: psutil.Popen | None = None

    def start(self) -> None:
        """Unless it is running."""
        if not self.process or self.process.poll() is not None:
            with self.log.open("ab") as log:
                self.process = psutil.Popen(
                    list(map(str, self.command)), stdout=log, stderr=log, **self.options
                )

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def kill(self) -> None:
        """SIGKILL for it and its children, with no chance for one to notice another's end."""
        if not self.process or self.process.poll() is not None:
            return
        self.process.suspend()
        family = self.family()
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    act(member)
        self.process.wait()
        until(lambda: not any(map(_is_alive, family)))


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Servers:
    """What it starts is killed when `stack` closes."""

    stack: ExitStack
    programs: dict[str, Program] = field(default_factory=dict)

    def folder(self) -> Path:
        return Path(self.stack.enter_context(tempfile.TemporaryDirectory(prefix="nbweb-")))

    def port(self) -> int:
        """Bound but not listening, so that it stays ours while its server is down."""
        holder = self.stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def run(self, name: str, command: list[Any], folder: Path, **options: Any) -> Program:
        program = Program(command, folder / f"{name}.log", options | {"cwd": folder})
        self.programs[name] = program
        self.stack.callback(program.kill)
        program.start()
        return program

    def postgres(self) -> dict[str, str]:
        import psycopg

        folder, port = self.folder(), self.port()
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = Path(shutil.which("initdb") or found[-1]).resolve()
        # PostgreSQL refuses to run as root.
        owner = {"user": "postgres"} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(folder, "postgres")
        create = [initdb, "data", "-U", "nbweb", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"]
        subprocess.run([*create, "-N"], cwd=folder, check=True, stdout=subprocess.DEVNULL, **owner)
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port]
        self.run("postgres", [*command, "-k", folder], folder, **owner)
        url = f"postgresql://nbweb@127.0.0.1:{port}/postgres"
        until(lambda: psycopg.connect(url), psycopg.OperationalError).close()
        return {"NBWEB_DATABASE_URL": url}

    def redis(self) -> dict[str, str]:
        port = self.port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.run("redis", command, self.folder())
        return {"NBWEB_BROKER_URL": f"redis://127.0.0.1:{port}/0"}

    def s3(self) -> dict[str, str]:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        folder, port = self.folder(), self.port()
        moto = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
        self.run("s3", self._seaweed(folder, port) if shutil.which("weed") else moto, folder)
        endpoint = f"http://127.0.0.1:{port}"
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        client = boto3.Session(*KEYS.values(), region_name="us-east-1").client(
            "s3", endpoint_url=endpoint
        )
        away = BotoCoreError, ClientError
        until(lambda: client.create_bucket(Bucket="nbweb"), *away)
        until(lambda: client.put_object(Bucket="nbweb", Key="first", Body=b"1"), *away)
        return {
            "NBWEB_S3_BUCKET": "nbweb",
            "NBWEB_S3_PREFIX": "files",
            "NBWEB_S3_ENDPOINT": endpoint,
            "NBWEB_S3_REGION": "us-east-1",
            "NBWEB_S3_ACCESS_KEY": KEYS["accessKey"],
            "NBWEB_S3_SECRET_KEY": KEYS["secretKey"],
            "NBWEB_SECRET_KEY": os.urandom(32).hex(),
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def _seaweed(self, folder: Path, port: int) -> list[Any]:
        identity = {"name": "nbweb", "credentials": [KEYS], "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master.port", "volume.port", "filer.port")
        names = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
        return [
            *("weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=1000", "-volume.max=30"),
            *("-s3", f"-s3.port={port}", "-s3.port.iceberg=0", "-s3.config=s3.json"),
            *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("s3", "filer")),
            *(f"-{name}={self.port()}" for name in names),
        ]


@contextmanager
def servers() -> Iterator[Servers]:
    with ExitStack() as stack:
        yield Servers(stack)
