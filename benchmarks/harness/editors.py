"""Editors at the desk, over HTTP, sending what the desk's script sends."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness.web import Server

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
# A quick editor on headlines.
SECONDS_A_TAG = 1.0
SIGN_IN = """
from django.test import Client
for number in range({count}):
    client = Client()
    client.force_login(User.objects.create(username=f"editor{{number}}", is_superuser=True))
    print(client.cookies["sessionid"].value)
"""


def manage(server: Server, *arguments: object) -> str:
    settings = {"NBWEB_DATA": str(server.folder), "NBWEB_DATABASE_URL": "", "NBWEB_BROKER_URL": ""}
    command = [*MANAGE, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


class Editor:
    def __init__(self, server: Server, slug: str) -> None:
        self.server, self.desk = server, f"/projects/{slug}/desk/"
        server.request("GET", self.desk)
        fields = server.call("GET", f"{self.desk}labels/")["fields"]
        self.labels = {one["id"]: [label["id"] for label in one["labels"]] for one in fields}
        self.acknowledged: list[tuple[int, int]] = []
        self.card = self._next()

    def save_and_fetch(self) -> None:
        # A keywords field lists no labels.
        chosen = {
            part["field"]: part["suggested"]
            or [random.choice(self.labels[part["field"]] or ["新闻"])]
            for part in self.card["parts"]
        }
        ticket, key = self.card["ticket"], uuid.uuid4().hex
        self._post("save/", action="tag", ticket=ticket, key=key, labels=json.dumps(chosen))
        self.acknowledged.append((self.card["id"], next(iter(chosen.values()))[0]))
        self.card = self._next()

    def _next(self) -> dict:
        return self._post("next/", count=1)["cards"][0]

    def _post(self, path: str, **fields: object) -> dict:
        reply = self.server.request(
            "POST",
            self.desk + path,
            urlencode(fields).encode(),
            Content_Type="application/x-www-form-urlencoded",
            X_CSRFToken=self.server.cookies["csrftoken"].value,
        )
        return json.loads(reply.body)


def crowd(server: Server, slug: str, file: Path, count: int = 20) -> dict[str, object]:
    """Editors tag for as long as an import of `file` and a training run take, side by side."""
    sessions = manage(server, "shell", "-v0", "-c", SIGN_IN.format(count=count)).split()
    browsers = [replace(server, cookies=SimpleCookie({"sessionid": key})) for key in sessions]
    editors = [Editor(browser, slug) for browser in browsers]
    seconds, errors = [], []

    def keep_tagging(editor: Editor) -> None:
        while not all(command.done() for command in commands):
            time.sleep(random.uniform(0, 2 * SECONDS_A_TAG))
            start = time.perf_counter()
            try:
                editor.save_and_fetch()
            except (OSError, RuntimeError) as error:
                errors.append(error)
            seconds.append(time.perf_counter() - start)

    with ThreadPoolExecutor(count + 2) as pool:
        wanted = ("import", slug, file), ("train", slug)
        commands = [pool.submit(manage, server, *arguments) for arguments in wanted]
        list(pool.map(keep_tagging, editors))
    errors += filter(None, (command.exception() for command in commands))
    tags = [tag for editor in editors for tag in editor.acknowledged]
    with closing(sqlite3.connect(server.folder / "nbweb.sqlite3")) as database:
        stored = set(database.execute("SELECT document_id, label_id FROM classifier_tag"))
        errors += database.execute(
            "SELECT kind, error_template FROM classifier_job WHERE state = 'failed'"
        )
    seconds.sort()
    return {
        "Tags": len(tags),
        "Errors": errors or 0,
        "Lost": len(set(tags) - stored),
        "Given to two": len(tags) - len(dict(tags)),
        "Median, ms": round(seconds[len(seconds) // 2] * 1000),
        "Slowest, ms": round(seconds[-1] * 1000),
    }
