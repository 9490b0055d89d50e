"""From a file, an archive or a folder to the tables that it holds, laid out."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.columns.layout import Layout, label_by_place, lay_out, lay_out_sheets
from classifier.files.formats import WORKBOOKS, find_format, read_tables
from classifier.files.readers import archives, bundles, nltk_corpus, wires
from classifier.files.rows import ChoiceError, Choices, Question, Source
from classifier.files.tables import File, empty_file


@dataclass
class Opened:
    layouts: list[Layout]
    sheets: list[str] = field(default_factory=list)
    format: str = ""  # Of the container, if there is one.


def open_source(source: Source, choices: Choices, stack: ExitStack) -> Opened:
    """What `stack` holds must stay open while the rows are read."""
    if source.name.startswith(nltk_corpus.PREFIX):
        return Opened([lay_out(nltk_corpus.read_corpus(source.name), choices)])
    if source.path.is_dir():
        files = archives.folder_files(source)
        return Opened(_open_bundle(source.name, files, choices, stack), format="folder")
    [file] = archives.gunzipped(source.name, [source_file(source)])
    if (kind := find_format(file)) in ("zip", "tar"):
        files = (archives.zip_files if kind == "zip" else archives.tar_files)(file, stack)
        return Opened(_open_bundle(source.name, files, choices, stack), format=kind)
    return _open_file(file, choices, stack)


def source_file(source: Source) -> File:
    open_file = partial(archives.open_path, source.name, source.path)
    with open_file() as stream:
        size = os.fstat(stream.fileno()).st_size
    limits.check_size(source.name, size, limits.MAX_FILE_BYTES)
    return File(source.name, size, open_file)


def _open_file(file: File, choices: Choices, stack: ExitStack) -> Opened:
    tables = read_tables(file, choices, stack)
    if all(table.format in WORKBOOKS for table in tables):
        return Opened(lay_out_sheets(file.name, tables, choices), [t.name for t in tables])
    if not tables[0].sheets:
        tables[0].name = PurePosixPath(file.name).stem
    layout = lay_out(tables[0], choices)
    layout.questions[:0] = tables[0].questions
    return Opened([layout], tables[0].sheets)


def _open_bundle(name: str, files: list[File], choices: Choices, stack: ExitStack) -> list[Layout]:
    files = archives.gunzipped(name, files)
    archives.check_unpacked(name, files)
    contents = bundles.sort_out(files, choices)
    layouts, problems = [], contents.problems
    for file in contents.tables:
        try:
            opened = _open_file(file, choices, stack)
        except UserError as error:
            problems.append(error)
            continue
        has_text = any(one.volume or one.picked["text"] is not None for one in opened.layouts)
        if not has_text or opened.layouts[0].table.questions:
            problems += [question.error for question in opened.layouts[0].questions]
            continue
        if len(opened.layouts) == 1:
            folder = contents.folders.get(file.name)
            # A file of one record is named after that record, not after a label.
            stem = PurePosixPath(file.name).stem if opened.layouts[0].sampled > 1 else ""
            opened.layouts[0].table.name = folder or stem
            if folder and choices.lines is None and opened.layouts[0].table.may_be_article:
                opened.layouts[0].questions.append(_lines_or_article(file.name))
        layouts += opened.layouts
    wires.share_versions(layout.table for layout in layouts)
    label_by_place(layouts, choices)
    if contents.articles:
        layouts.append(lay_out(bundles.read_articles(name, contents, choices), choices))
    if not layouts:
        raise problems[0] if problems else empty_file(name)
    if problems:
        layouts.append(lay_out(bundles.unreadable(name, problems), Choices()))
    layouts[0].table.label_names = contents.label_names
    if others := contents.passed_over:
        template = gettext_noop(
            "Files left out of %(name)s as not documents: %(count)s (%(files)s)."
        )
        note = UserError(template, name=name, count=len(others), files=", ".join(others[:20]))
        layouts[0].notes.append(note)
    return layouts


def _lines_or_article(name: str) -> Question:
    template = gettext_noop("Does %(name)s hold a document a line, or one article?")
    error = ChoiceError(template, name=name, option="--lines yes or --lines no")
    return Question("lines", ["yes", "no"], error)
