"""The files in a zip, a tar or a folder. None is written under its name, and no link followed."""

import gzip
import io
import os
import re
import shutil
import stat
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.rows import Source
from classifier.files.tables import File, damaged_file, locked_file

_BROKEN = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, struct.error),
    *(EOFError, OSError, NotImplementedError, ValueError, OverflowError),
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
GZIP_SUFFIXES = {".gz": "", ".gzip": "", ".tgz": ".tar"}  # And what is left of each when unpacked.
_LITTER = re.compile(r"(^|/)(\.(?!\.?/)|__MACOSX/|~\$|thumbs\.db$|desktop\.ini$)", re.I)


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    with file.open() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except _BROKEN:
            raise damaged_file(file.name, file.suffix or ".zip") from None
        with archive:
            _check_bulk(file.name, [member.file_size for member in archive.infolist()])
            yield archive


def check_unpacked(name: str, files: list[File]) -> None:
    """Workbooks and docx files are archives too, and count at their own unpacked size."""
    _check_bulk(name, [_unpacked_size(file) for file in files])


def _unpacked_size(file: File) -> int:
    if file.suffix.startswith((".docx", ".xls", ".ods")):
        with suppress(UserError), open_zip(file) as archive:  # Its own reader reports a fault.
            return sum(member.file_size for member in archive.infolist())
    return file.size


def _check_bulk(name: str, sizes: list[int]) -> None:
    if len(sizes) > limits.MAX_ARCHIVE_FILES:
        raise UserError(
            gettext_noop("%(name)s is over the limit of %(limit)s files. Split it into parts."),
            name=name,
            limit=limits.MAX_ARCHIVE_FILES,
        )
    limits.check_unpacked(name, sum(sizes))


class _Guarded(io.RawIOBase):
    """A stream whose failures, at any point, name the damaged file."""

    def __init__(self, name: str, open_stream: Callable[[], IO[bytes]]) -> None:
        self.name = name
        self.stream = self._call(open_stream)

    def _call(self, function: Callable[..., Any], *arguments: int) -> Any:
        try:
            return function(*arguments)
        except _BROKEN:
            raise damaged_file(self.name, ".zip") from None

    def readinto(self, buffer: Any) -> int:
        content = self._call(self.stream.read, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._call(self.stream.seek, offset, whence)

    def tell(self) -> int:
        return self._call(self.stream.tell)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def member_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> File:
    if member.flag_bits & _ENCRYPTED:
        raise locked_file(name)
    # zipfile unpacks other methods in steps of any size, whatever size the entry declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError(
            gettext_noop("%(name)s is packed in an unusual way. Zip it again with Deflate."),
            name=name,
        )
    open_member = partial(archive.open, member)
    return File(name, member.file_size, lambda: io.BufferedReader(_Guarded(name, open_member)))


def zip_files(file: File, stack: ExitStack) -> list[File]:
    archive = stack.enter_context(open_zip(file))
    members = [m for m in archive.infolist() if not stat.S_ISLNK(m.external_attr >> 16)]
    # Windows writes names in the system's encoding, and zipfile has taken that for cp437.
    unmarked = {m: m.filename.encode("cp437", "replace") for m in members if _is_unmarked(m)}
    names = {member: member.filename for member in members}
    if unmarked:
        from charset_normalizer import from_bytes

        parts = {p for raw in unmarked.values() for p in raw.split(b"/") if not p.isascii()}
        # The name is repeated, as charset-normalizer does not judge fewer than eight characters.
        said = b"\n".join(sorted(parts) * 4)
        match = from_bytes(said, cp_isolation=["utf_8", "gb18030", "cp950"], threshold=100).best()
        encoding = match.encoding if match else "cp437"
        names |= {member: raw.decode(encoding, "replace") for member, raw in unmarked.items()}
    paths = {member: name.replace("\\", "/") for member, name in names.items()}
    wanted = [m for m in members if not paths[m].endswith("/") and not _LITTER.search(paths[m])]
    return _in_order([member_file(archive, member, paths[member]) for member in wanted])


def _is_unmarked(member: zipfile.ZipInfo) -> bool:
    unchanged = member.filename.replace("/", "\\") == member.orig_filename.replace("/", "\\")
    return unchanged and not member.flag_bits & _UTF8_NAME and not member.filename.isascii()


def gunzipped(name: str, files: list[File]) -> list[File]:
    """Each gzip file as the file inside it. All are measured first, as their sizes may lie."""
    found, total = [], 0
    for file in files:
        if file.suffix in ("", *GZIP_SUFFIXES) and file.head(2) == b"\x1f\x8b":
            size = 0
            try:
                with _open_gzip(file) as stream:
                    while block := stream.read(limits.MB):
                        size += len(block)
                        limits.check_unpacked(name, total + size)
            except UserError:
                raise
            except _BROKEN:
                raise damaged_file(file.name, file.suffix or ".gz") from None
            inner = file.name[: -len(file.suffix) or None] + GZIP_SUFFIXES.get(file.suffix, "")
            file = File(inner, size, partial(_open_gzip, file))
        found.append(file)
        total += file.size
    return found


def _open_gzip(file: File) -> IO[bytes]:
    stream = gzip.GzipFile(fileobj=(packed := file.open()))
    stream.myfileobj = packed  # type: ignore[assignment]  # GzipFile closes this with itself.
    return cast(IO[bytes], stream)


def tar_files(file: File, stack: ExitStack) -> list[File]:
    # Each step back in a gzip stream would unpack it again from its start.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with file.open() as stream:
        shutil.copyfileobj(stream, copy)
    copy.seek(0)
    try:
        archive = stack.enter_context(tarfile.open(fileobj=copy, mode="r:", errors="replace"))  # noqa: SIM115
        members = list(islice(archive, limits.MAX_ARCHIVE_FILES + 1))
    except _BROKEN:
        raise damaged_file(file.name, ".tar") from None
    _check_bulk(file.name, [member.size for member in members])
    open_member = cast(Callable[[tarfile.TarInfo], IO[bytes]], archive.extractfile)
    wanted = [member for member in members if member.isfile() and not _LITTER.search(member.name)]
    return _in_order([File(m.name, m.size, partial(open_member, m)) for m in wanted])


def folder_files(source: Source) -> list[File]:
    files = []
    for folder, folders, names in os.walk(source.path):
        folders[:] = [name for name in folders if not _LITTER.search(f"{name}/")]
        for path in (Path(folder, name) for name in names if not _LITTER.search(name)):
            about = path.lstat()
            if stat.S_ISREG(about.st_mode):
                name = path.relative_to(source.path).as_posix().encode(errors="replace").decode()
                files.append(File(name, about.st_size, partial(open_path, name, path)))
        if len(files) > limits.MAX_ARCHIVE_FILES:
            break
    _check_bulk(source.name, [file.size for file in files])
    return _in_order(files)


def open_path(name: str, path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise UserError(
            gettext_noop("%(name)s cannot be opened: %(reason)s."),
            name=name,
            reason=error.strerror or str(error),
        ) from None


def _in_order(files: list[File]) -> list[File]:
    """As a file manager lists them: 2.txt before 10.txt."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
