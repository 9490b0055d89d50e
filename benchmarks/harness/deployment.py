"""A whole nbweb in real processes, used through its commands and its API."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import Any

import psycopg
import urllib3

from benchmarks.harness.servers import PATIENCE, Program, Servers, until

NBWEB = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


class Unanswered(Exception):
    """The call may or may not have taken effect."""


class Deployment:
    """On SQLite, everything shares one data folder. With `spread`, no two processes do."""

    def __init__(self, servers: Servers, *, spread: bool) -> None:
        self.servers, self.spread, self.home = servers, spread, servers.folder()
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("NBWEB_")}
        self.variables |= {"NBWEB_API_JOBS_A_MINUTE": "10000", "PYTHONPATH": ""}
        if spread:
            self.variables |= servers.postgres() | servers.redis() | servers.s3()
        self.webs: list[Program] = []
        self.workers: list[Program] = []
        self.urls: list[str] = []
        self.token = self.command("token", "admin", "--admin")["token"]

    def environment(self, name: str) -> dict[str, str]:
        return self.variables | {"NBWEB_DATA": str(self.home / (name if self.spread else "data"))}

    def command(self, *arguments: Any) -> Any:
        command = [*NBWEB, *map(str, arguments), "--json"]
        done = subprocess.run(command, env=self.environment("command"), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    def add_web(self) -> None:
        port = self.servers.port()
        self.webs.append(self._run(f"web{len(self.webs)}", "serve", "--no-worker", "--port", port))
        self.urls.append(f"http://127.0.0.1:{port}")
        self._turns = cycle(self.urls)

    def add_worker(self, *arguments: Any) -> Program:
        self.workers.append(self._run(f"worker{len(self.workers)}", "worker", *arguments))
        return self.workers[-1]

    def _run(self, name: str, *arguments: Any) -> Program:
        return self.servers.run(name, [*NBWEB, *arguments], self.home, env=self.environment(name))

    def wait_until_ready(self) -> None:
        for url in self.urls:
            until(lambda url=url: self._request("GET", f"{url}/readyz"), Unanswered)

    def call(self, method: str, path: str, **body: Any) -> Any:
        """The web processes take turns. Give `json` or, for a form, `fields`."""
        return self._request(method, f"{next(self._turns)}/api/v1{path}", **body)

    def insist(self, method: str, path: str, **body: Any) -> Any:
        return until(lambda: [self.call(method, path, **body)], Unanswered)[0]

    def _request(self, method: str, url: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            with urllib3.PoolManager(retries=False, timeout=PATIENCE) as pool:
                response = pool.request(method, url, headers=headers, **body)
        except urllib3.exceptions.HTTPError as error:
            raise Unanswered from error
        # A process that is killed in the middle of the headers leaves no length.
        is_cut = response.status in (200, 201, 202) and "Content-Length" not in response.headers
        if response.status == 503 or is_cut:
            raise Unanswered(response.data)
        assert response.status < 400, f"{method} {url}: {response.status} {response.data.decode()}"
        return response.json() if response.data else None

    def upload(self, slug: str, name: str, content: bytes, train: bool = False) -> int:
        fields = {"file": (name, content), "train": str(train)}
        return self.call("POST", f"/projects/{slug}/datasets", fields=fields)["job"]

    def job(self, job_id: int, *states: str) -> dict[str, Any]:
        """Wait until it is in one of these states, or has ended."""

        def reached() -> dict[str, Any] | None:
            job = self.call("GET", f"/jobs/{job_id}")
            return job if job["state"] in (*states, "done", "failed", "cancelled") else None

        return until(reached, Unanswered)

    def sql(self, query: str) -> list[Any]:
        """For what the API hides: housekeeping jobs, and rows that nobody should see."""
        if self.spread:
            url = self.variables["NBWEB_DATABASE_URL"]
            opened = until(lambda: psycopg.connect(url), psycopg.OperationalError)
        else:
            opened = sqlite3.connect(self.home / "data" / "nbweb.sqlite3", timeout=PATIENCE)
        with closing(opened):
            return opened.execute(query).fetchall()

    def logs(self) -> str:
        return "".join(program.log.read_text() for program in self.webs + self.workers)
