"""A limit on the size of files stands in for a full disk, which takes root to make."""

import json
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import pytest

from tests.support.factories import news
from tests.support.processes import COMMAND, environment, nbweb_json

resource = pytest.importorskip("resource")


def test_a_full_disk_is_a_plain_error_and_damages_nothing(tmp_path):
    own = {"NBWEB_DATA": str(tmp_path), "NBWEB_DATABASE_URL": ""}
    for name, count in [("small", 30), ("large", 8000)]:
        rows = [{"text": f"{name} {n} {t}", "label": one} for n, (t, one) in enumerate(news(count))]
        lines = (json.dumps(row, ensure_ascii=False) for row in rows)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")
    nbweb_json("import", "news", tmp_path / "small.jsonl", **own)
    # The first limit stops the upload, and the second the database.
    for limit in (600_000, 2_000_000):
        done = subprocess.run(
            [*COMMAND, "import", "news", tmp_path / "large.jsonl"],
            env=environment(**own),
            capture_output=True,
            text=True,
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert done.returncode == 1
        assert "The disk is full" in done.stderr
        assert "Traceback" not in done.stderr
    (again,) = nbweb_json("import", "news", tmp_path / "large.jsonl", **own)
    assert (again["added"], again["duplicates"]) == (8000, 0)
    with closing(sqlite3.connect(tmp_path / "nbweb.sqlite3")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM classifier_document").fetchone() == (8030,)
