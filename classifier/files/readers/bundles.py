"""Many files at once: articles in a folder for each label, tables, and a list of label names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePosixPath

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.names import may_be_label
from classifier.files.decoding import find_encoding, read_text
from classifier.files.formats import is_xml
from classifier.files.name_lists import (
    ANNIF_SUBJECT,
    ANNIF_VOCABULARY,
    LabelNames,
    parse_label_names,
)
from classifier.files.readers import articles
from classifier.files.readers.lines import TEXT_SUFFIX, read_text_file
from classifier.files.rows import ChoiceError, Choices
from classifier.files.tables import File, Records, Table

_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".rss", ".atom", ".zip"}
_TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".dat", ".sgm"}
_TABLE_SUFFIXES |= {".nitf", ".newsml", ".wxr"}
LABEL_LIST = re.compile(
    r"(class(es)?|labels?|categor(y|ies)|类别|分类|标签)[ _-]?(list|names?|map|列表)?\.txt", re.I
)
_ABOUT = re.compile(
    r"(readme|licen[cs]e|copying|说明|vocab|.*(stop_?words?|停用词).*)(\.\w+)?", re.I
)
_MOST_TEXT_TABLES = 100


@dataclass
class Contents:
    articles: list[File] = field(default_factory=list)
    tables: list[File] = field(default_factory=list)
    problems: list[UserError] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)  # The label, by file name.
    subjects: dict[str, File] = field(default_factory=dict)  # A list of labels, by file name.
    label_names: LabelNames | None = None


def sort_out(files: list[File], choices: Choices) -> Contents:
    contents, texts = Contents(), []
    contents.subjects = _subject_files(files)
    lists = {file.name for file in contents.subjects.values()}
    for file in (file for file in files if file.name not in lists):
        name = PurePosixPath(file.name).name
        if _is_vocabulary(file) or LABEL_LIST.fullmatch(name):
            contents.label_names = parse_label_names(read_text(file))
        elif file.name in contents.subjects:
            contents.articles.append(file)
        elif _ABOUT.fullmatch(name):
            contents.passed_over.append(file.name)
        elif file.suffix in _TABLE_SUFFIXES:
            contents.tables.append(file)
        elif file.suffix in (".docx", *articles.HTML_SUFFIXES):
            contents.articles.append(file)
        elif TEXT_SUFFIX.fullmatch(file.suffix):
            contents.articles.append(file)
            texts.append(file)
        else:
            template = gettext_noop("%(name)s is not a kind of file that can be read.")
            contents.problems.append(UserError(template, name=file.name))
    contents.folders = _label_folders([f.name for f in contents.articles + contents.tables])
    if len(texts) <= _MOST_TEXT_TABLES:
        # A label's folder holds articles, unless its one file has them all, a line each.
        held = Counter(contents.folders.get(file.name) for file in texts)
        loose = [
            f for f in texts if held[folder := contents.folders.get(f.name)] == 1 or not folder
        ]
        formats = [_text_format(file, choices) for file in loose]
        # One among articles that reads like a list is still an article.
        as_rows = {"csv", "fasttext", "annif", "xml"} | (set() if "text" in formats else {"lines"})
        tables = [file for file, found in zip(loose, formats, strict=True) if found in as_rows]
        contents.tables += tables
        contents.articles = [file for file in contents.articles if file not in tables]
    return contents


def _start(file: File) -> str:
    return file.head(500).decode("utf-8-sig", "replace")


def _is_vocabulary(file: File) -> bool:
    """A table whose first column is a bare address may as well be stories with their links."""
    if file.suffix == ".csv":
        return bool(ANNIF_VOCABULARY.match(_start(file)))
    return (
        file.suffix == ".tsv"
        and (start := _start(file))[:1] == "<"
        and bool(ANNIF_SUBJECT.match(start))
    )


def _subject_files(files: list[File]) -> dict[str, File]:
    """In Annif's corpora and those of key phrases, 1.key or 1.tsv has the labels of 1.txt."""
    names = {file.name for file in files}
    return {
        article: file
        for file in files
        if file.suffix in (".key", ".tsv") and (article := f"{file.name[:-4]}.txt") in names
        if file.suffix == ".key" or not _start(file).strip() or ANNIF_SUBJECT.match(_start(file))
    }


def _labels(file: File, contents: Contents, choices: Choices) -> list[str]:
    if subjects := contents.subjects.get(file.name):
        lines = read_text(subjects, choices.encoding).splitlines() if subjects.size else []
        return [line.strip().split("\t")[:2][-1] for line in lines]
    return [folder] if (folder := contents.folders.get(file.name)) else []


def _text_format(file: File, choices: Choices) -> str:
    try:
        if is_xml(file):
            return "xml"
        return read_text_file(file, find_encoding(file, choices.encoding), choices).format
    except UserError as error:  # As an article or as a table, it is reported in its place.
        return "text" if isinstance(error, ChoiceError) else "csv"


def _label_folders(names: list[str]) -> dict[str, str]:
    """The highest folder that tells files apart, past such as "train" and "2024"."""
    paths = {name: PurePosixPath(name).parts[:-1] for name in names}
    # Spark and Hive move a column into the folders' names, as "label=sport".
    paths = {
        name: tuple(re.sub(r"^\w+=", "", part) for part in path) for name, path in paths.items()
    }
    deepest = max(map(len, paths.values()), default=0)
    # A stray file near the top must not hide what the others have in common.
    levels = zip(*(path for path in set(paths.values()) if len(path) == deepest), strict=True)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    for depth in range(shared, -1, -1):
        labels = {
            path: next(filter(may_be_label, path[depth:]), "") for path in set(paths.values())
        }
        if len(set(labels.values()) - {""}) > 1:
            return {name: labels[path] for name, path in paths.items()}
    return {}


def read_articles(name: str, contents: Contents, choices: Choices) -> Table:
    def records() -> Records:
        for number, file in enumerate(contents.articles, 1):
            kind = "html" if file.suffix in articles.HTML_SUFFIXES else file.suffix[1:]
            try:
                title, text = articles.title_and_text(file, kind, choices.encoding)
                labels = _labels(file, contents, choices)
            except UserError as error:
                yield number, error
            else:
                yield number, [file.name, title, text, labels]

    count = len(contents.articles)
    label = "subjects" if contents.subjects else "folder"
    header = ["file", *articles.ROLES, label]
    roles = articles.ROLES | ({"label": label} if contents.folders or contents.subjects else {})
    return Table(name, "articles", records, lambda n: n / count, header=header, roles=roles)


def unreadable(name: str, problems: list[UserError]) -> Table:
    """A skipped row for each file that could not be read, so that the report names it."""

    def records() -> Records:
        yield from enumerate(problems, 1)

    roles = articles.ROLES
    return Table(name, "articles", records, header=[*roles], roles=roles, notes=problems[:5])
