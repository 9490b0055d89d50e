"""Stored files in a folder."""

import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


class Folder(FileSystemStorage):
    def _save(self, name: str, content: Any) -> str:
        """A row is about to name the file, so it must be whole and outlast a power cut."""
        path = Path(self.path(name))
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            path = Path(self.path(name))
            _sync(path, os.O_RDWR)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        # Windows cannot open a folder, and journals its entries by itself.
        if os.name == "posix":
            _sync(path.parent, os.O_RDONLY)
            _sync(path.parent.parent, os.O_RDONLY)
        return name


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
