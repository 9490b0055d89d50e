"""Stored files: uploads, models and exports. The storage may be a folder or a bucket."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from classifier.jobs import workers
from classifier.models import Project


def store(project: Project, content: IO[bytes], suffix: str = "") -> str:
    """Keep a file under a new name of our own, which is returned. No name is used twice."""
    return default_storage.save(f"{project.pk}/{uuid.uuid4().hex}{suffix}", File(content))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=workers.own_folder()) as folder:
        yield Path(folder)


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """A stored file as a path on this machine, to read."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with scratch_folder() as folder:
        path = folder / Path(name).name
        with default_storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path
