"""Label Studio 1.23 as a peer, on 127.0.0.1, with analytics, Sentry and its version check off.

It brings its own Django, so install it apart and name its command in NBWEB_LABEL_STUDIO:

    python -m venv ../label-studio && ../label-studio/bin/pip install "label-studio==1.23.*"
"""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from benchmarks.harness.web import Server, free_port, serving

OFFLINE = {
    "LABEL_STUDIO_COLLECT_ANALYTICS": "false",
    "LABEL_STUDIO_SENTRY_DSN": "",
    "LABEL_STUDIO_FRONTEND_SENTRY_DSN": "",
    "LABEL_STUDIO_LATEST_VERSION_CHECK": "false",
    "LABEL_STUDIO_FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def label_studio(kept: Path | None = None) -> Iterator[Server]:
    """A new install on SQLite, as `label-studio start` makes it, with a token for its API.

    With `kept`, its data stays in that folder, and a later run goes on from there.
    """
    program = shutil.which(os.environ.get("NBWEB_LABEL_STUDIO", "label-studio"))
    if not program:
        sys.exit(__doc__)
    with nullcontext(str(kept.absolute())) if kept else tempfile.TemporaryDirectory() as folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
        token_file = Path(folder, "token")
        if not token_file.exists():
            token_file.write_text(uuid.uuid4().hex)
        port, token = free_port(), token_file.read_text()
        command = [
            *(str(Path(program).absolute()), "start", "--no-browser", "--log-level", "ERROR"),
            *("--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder),
            *("--username", "admin@example.com", "--password", uuid.uuid4().hex),
            *("--user-token", token, "--enable-legacy-api-token"),
        ]
        environment = OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": folder, "PYTHONPATH": ""}
        with serving(command, environment, port, Path(folder), "/health") as server:
            server.headers["Authorization"] = f"Token {token}"
            yield server


def create_project(server: Server, labels: Iterable[str]) -> int:
    choices = "".join(f"<Choice value={quoteattr(label)}/>" for label in labels)
    config = (
        '<View><Text name="text" value="$text"/>'
        f'<Choices name="label" toName="text">{choices}</Choices></View>'
    )
    return server.call("POST", "/api/projects/", {"title": "News", "label_config": config})["id"]


def annotation(label: str) -> dict[str, Any]:
    choice = {"from_name": "label", "to_name": "text", "type": "choices"}
    return {"result": [choice | {"value": {"choices": [label]}}]}


def import_tasks(server: Server, project: int, rows: Iterable[tuple[str, str | None]]) -> int:
    """Import pairs of a text and its label, if it has one, and count the tasks made."""
    tasks = [
        {"data": {"text": text}} | ({"annotations": [annotation(label)]} if label else {})
        for text, label in rows
    ]
    return server.call("POST", f"/api/projects/{project}/import", tasks)["task_count"]


def export_csv(server: Server, project: int) -> bytes:
    return server.request("GET", f"/api/projects/{project}/export?exportType=CSV").body


def next_task(server: Server, project: int) -> dict[str, Any]:
    return server.call("GET", f"/api/projects/{project}/next/")


def annotate(server: Server, task: int, label: str) -> None:
    server.call("POST", f"/api/tasks/{task}/annotations/", annotation(label))
