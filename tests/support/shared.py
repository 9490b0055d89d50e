"""The real corpora and files, which are not part of the repository."""

import json
import os
from pathlib import Path

import pytest


def shared_path(name):
    """A path under NBWEB_SHARED. The test is skipped where that is not set."""
    folder = os.environ.get("NBWEB_SHARED")
    if not folder:
        pytest.skip("NBWEB_SHARED is not set")
    return Path(folder) / name


def read_corpus(name, part):
    """The texts, as a model sees them, and the labels of a corpus's `train` or `test` part."""
    with shared_path(f"corpora/{name}/{part}.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    texts = [f"{row.get('title', '')}\n{row['text']}" for row in rows]
    return texts, [row.get("labels", row.get("label")) for row in rows]
