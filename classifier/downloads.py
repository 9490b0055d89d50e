"""Files as responses: stored ones, and those that are made as they are downloaded."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404

from classifier.storage import scratch_folder


def download(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


def download_table(name: str, write: Callable[[Path], object]) -> FileResponse:
    with scratch_folder() as folder:
        path = folder / f"table{Path(name).suffix}"
        write(path)
        with path.open("rb") as written:
            return download(name, lambda file: shutil.copyfileobj(written, file))


def attachment(stored_name: str, name: str) -> FileResponse:
    if not default_storage.exists(stored_name):
        raise Http404
    return FileResponse(
        default_storage.open(stored_name),
        as_attachment=True,
        filename=" ".join(name.split()),
        content_type="application/octet-stream",
    )
