"""The model file: a zip of `model.json` and NumPy `.npy` arrays, with nothing to execute.

A file may be anyone's upload. Nothing in it is compressed, so reading never takes more memory
than its size, and every array is checked before a kernel may index with it.
"""

import json
import math
import os
import uuid
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from classifier.errors import UserError, gettext_noop
from classifier.ml.arrays import Array

FORMAT = 1
_HEADER = "model.json"
_MAGIC = "nbweb model"
_LARGEST_VALUE = 1e12  # so that sums of products stay finite in float32

PathOrFile = str | os.PathLike[str] | IO[bytes]


def damaged() -> UserError:
    return UserError(
        gettext_noop("This is not an nbweb model file, or it is damaged. Download it again.")
    )


def require(condition: object) -> None:
    if not condition:
        raise damaged()


class SavedArrays:
    """The arrays of a model file, handed out only if they are what the caller expects."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        """A finite array of this type and shape. A length of None may be any."""
        require(name in self._arrays)
        array = self._arrays[name]
        require(array.dtype == dtype and array.ndim == len(shape))
        require(all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)))
        if array.dtype.kind == "f" and array.size:
            require(float(array.min()) > -_LARGEST_VALUE and float(array.max()) < _LARGEST_VALUE)
        return array

    def under(self, prefix: str) -> "SavedArrays":
        """The arrays that `prefixed` named."""
        start = f"{prefix}."
        arrays = self._arrays.items()
        return SavedArrays({name[len(start) :]: a for name, a in arrays if name.startswith(start)})


def prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def write_model(target: PathOrFile, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """A path holds either what it held before or the whole new file, whatever happens."""
    if not isinstance(target, str | os.PathLike):
        _write_zip(target, header, arrays)
        return
    path = Path(target)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            _write_zip(file, header, arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_zip(file: IO[bytes], header: dict[str, Any], arrays: dict[str, Any]) -> None:
    # A bare ZipInfo has a fixed date, so the same model is the same bytes.
    with zipfile.ZipFile(file, "w") as archive:
        content = json.dumps({"kind": _MAGIC, "format": FORMAT, **header})
        archive.writestr(zipfile.ZipInfo(_HEADER), content)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, order="C"), (1, 0), False)


def read_model(source: PathOrFile) -> tuple[dict[str, Any], SavedArrays]:
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return read_model(file)
    try:
        return _read_zip(source)
    except UserError:
        raise
    except Exception as error:  # zipfile, json and NumPy fail on bad bytes in a dozen ways
        raise damaged() from error


def _read_zip(file: IO[bytes]) -> tuple[dict[str, Any], SavedArrays]:
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        require(all(member.compress_type == zipfile.ZIP_STORED for member in members))
        require(sum(member.file_size for member in members) <= size)
        header = json.loads(archive.read(_HEADER))
        require(header["kind"] == _MAGIC and type(header["format"]) is int)
        if header["format"] != FORMAT:
            raise UserError(
                gettext_noop(
                    "This model file has format %(found)s, and this nbweb reads format "
                    "%(wanted)s. Use the nbweb that made it, or train again."
                ),
                found=header["format"],
                wanted=FORMAT,
            )
        arrays = {
            member.filename.removesuffix(".npy"): _read_array(archive, member)
            for member in members
            if member.filename != _HEADER
        }
    return header, SavedArrays(arrays)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as file:
        require(np.lib.format.read_magic(file) == (1, 0))
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
        require(dtype.kind in "biuf" and not by_columns)
        require(math.prod(shape) * dtype.itemsize == member.file_size - file.tell())
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
