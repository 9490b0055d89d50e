"""Drafts: files that are stored, and wait for someone to confirm how they are read."""

import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.resources import as_file, files
from pathlib import Path, PurePath

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext

from classifier import storage
from classifier.datasets.arriving_fields import with_fields
from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.formats import WORKBOOKS, find_format
from classifier.files.lists import read_label_names
from classifier.files.readers.archives import folder_files
from classifier.files.readers.bundles import LABEL_LIST
from classifier.files.readers.nltk_corpus import PREFIX
from classifier.files.reading import preview, read
from classifier.files.rows import ChoiceError, Choices, Row, Source
from classifier.files.sources import source_file
from classifier.models import Dataset, DatasetFile, Project
from classifier.projects.label_numbers import with_known_names
from classifier.projects.lifecycle import (
    MAX_NAME_LENGTH,
    create_project,
    delete_project,
)

MAX_NAME = 300
SMALL_WORKBOOK_BYTES = 100_000
_FIND_OUT = Choices()

# The drop zone packs more files than this into one zip.
MAX_FILES = 20
SHOWN_ROWS = 8


def create_upload(
    project: Project | str,
    user: User | None,
    sources: Sequence[Source],
    choices: Choices = _FIND_OUT,
    *,
    is_test: bool = False,
) -> Dataset:
    """Keep files and folders as a draft. Given a name in place of a project, it makes one."""
    if not sources:
        raise UserError(gettext_noop("Choose a file first."))
    sources, choices = _with_names_taken_out(sources, choices)
    with transaction.atomic():
        made_project = isinstance(project, str)
        if isinstance(project, str):
            project = create_project(project, user)
        name = _shortened(", ".join(source.name for source in sources))
        dataset = project.datasets.create(
            name=name, user=user, is_test=is_test, made_project=made_project
        )
    try:
        with _with_folders_packed(sources) as plain_sources:
            for source in plain_sources:
                _keep(dataset, source, choices_for(project, source, choices))
    except BaseException:
        discard_upload(dataset)
        raise
    return dataset


def choices_for(project: Project, source: Source, choices: Choices) -> Choices:
    """With what the project knows: its fields, and the names of its label numbers."""
    return with_known_names(project.first_field, source, with_fields(project, choices))


def choices_of(file: DatasetFile) -> Choices:
    """The fields may have changed since the file was stored."""
    return with_fields(file.dataset.project, Choices(**file.choices))


def create_sample(user: User, english: bool = False) -> Dataset:
    with as_file(
        files("classifier") / "sample" / ("news.en.tsv" if english else "news.tsv")
    ) as path:
        source = Source(gettext("Model-written sample news") + ".tsv", path)
        return create_upload(gettext("Sample (model-written)"), user, [source])


def project_name_for(sources: Sequence[Source]) -> str:
    stem = PurePath(sources[0].name).stem if sources else ""
    return _shortened(stem)[:MAX_NAME_LENGTH].strip() or gettext("New project")


def check_readable(sources: Sequence[Source]) -> None:
    """Refuse a file that no choice on the preview page could make readable.

    A workbook is read whole even for a preview, so a large one gets only a look at its start.
    """
    for source in sources:
        file = source_file(source)
        with suppress(ChoiceError):
            if find_format(file) not in WORKBOOKS or file.size < SMALL_WORKBOOK_BYTES:
                preview(source)


@transaction.atomic
def save_choices(dataset: Dataset, choices: Mapping[int, Choices], *, is_test: bool) -> None:
    """`choices` is by the id of each file."""
    dataset = locked_draft(dataset)
    dataset.is_test = is_test
    dataset.save(update_fields=["is_test"])
    for pk, chosen in choices.items():
        dataset.files.filter(pk=pk).update(choices=asdict(chosen))


@transaction.atomic
def discard_upload(dataset: Dataset) -> bool:
    """Drop a draft. A project that was made for it alone goes too, and then this is true."""
    dataset = locked_draft(dataset)
    project = dataset.project
    for name in filter(None, dataset.files.values_list("file", flat=True)):
        transaction.on_commit(partial(default_storage.delete, name))
    dataset.delete()
    in_use = (
        project.datasets.exists()
        or project.fields.filter(Q(number__gt=1) | Q(labels__isnull=False)).exists()
        or project.members.count() > 1
    )
    unused = dataset.made_project and not in_use
    if unused:
        delete_project(project)
    return unused


def locked_draft(dataset: Dataset) -> Dataset:
    """The upload as it stands now. No import can begin until the transaction ends."""
    current = Dataset.objects.select_for_update().filter(pk=dataset.pk).first()
    if not current or current.is_imported:
        raise UserError(gettext_noop("This upload was imported or discarded already."))
    if current.is_busy:
        raise UserError(gettext_noop("This upload is being imported."))
    return current


def read_file(
    file: DatasetFile,
    progress: Callable[[float], object] | None = None,
    notes: list[UserError] | None = None,
) -> Iterator[Row]:
    with source_of(file) as source:
        yield from read(source, choices_of(file), progress, notes)


@contextmanager
def source_of(file: DatasetFile) -> Iterator[Source]:
    if not file.file.name:
        yield Source(file.name, Path())
        return
    with storage.local_path(file.file.name) as path:
        yield Source(file.name, path)


def store_source(project: Project, source: Source) -> str:
    with source_file(source).open() as content:
        return storage.store(project, content)


def _with_names_taken_out(
    sources: Sequence[Source], choices: Choices
) -> tuple[Sequence[Source], Choices]:
    """As inside a folder, a file such as class.txt names the labels of the others."""
    lists = [source for source in sources if LABEL_LIST.fullmatch(source.name)]
    if len(lists) != 1 or len(sources) == 1:
        return sources, choices
    names = choices.label_names or read_label_names(lists[0])
    return [one for one in sources if one not in lists], replace(choices, label_names=names)


def _keep(dataset: Dataset, source: Source, choices: Choices) -> None:
    stored = "" if source.name.startswith(PREFIX) else store_source(dataset.project, source)
    dataset.files.create(name=_shortened(source.name), file=stored, choices=asdict(choices))


def _shortened(name: str) -> str:
    """The end stays, since a file's suffix says how to read it."""
    name = name.replace("\0", "").encode(errors="replace").decode()
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 41]}…{name[-40:]}"


@contextmanager
def _with_folders_packed(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """All folders become one zip, so that their names can be the labels."""
    folders = [s for s in sources if s.path.is_dir() and not s.name.startswith(PREFIX)]
    others = [source for source in sources if source not in folders]
    if not folders:
        yield others
        return
    with storage.scratch_folder() as scratch:
        packed = Source(f"{folders[0].name}.zip", scratch / "folders.zip")
        _pack(folders, packed)
        yield [packed, *others]


def _pack(folders: list[Source], packed: Source) -> None:
    members = [
        (f"{folder.name}/{file.name}" if folders[1:] else file.name, file)
        for folder in folders
        for file in folder_files(folder)
    ]
    limits.check_size(folders[0].name, sum(file.size for _, file in members), limits.MAX_FILE_BYTES)
    with zipfile.ZipFile(packed.path, "w") as archive:
        for name, file in members:
            with file.open() as content, archive.open(name, "w") as member:
                shutil.copyfileobj(content, member)
