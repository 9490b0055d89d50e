"""The real `nbweb` command, in processes of its own."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from django.db import connection

COMMAND = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def environment(**changes):
    """Points a process at the test's own database and data folder."""
    url = os.environ["NBWEB_DATABASE_URL"]
    if url:
        url = urlsplit(url)._replace(path=connection.settings_dict["NAME"]).geturl()
    return os.environ | {"NBWEB_DATABASE_URL": url} | changes


def nbweb(*arguments, **changes):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**changes),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def nbweb_json(*arguments, **changes):
    """The lines that a command prints with --json. It must succeed."""
    done = nbweb(*arguments, "--json", **changes)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def serving(*arguments, **changes):
    command = [*COMMAND, "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, env=environment(**changes), stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            url = re.search(r"http://[^/]+", process.stdout.readline())[0]
            yield SimpleNamespace(url=url, process=process)
        finally:
            process.terminate()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value
