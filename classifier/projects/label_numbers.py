"""Label numbers mean what they meant when the project last imported such a file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from classifier import storage
from classifier.errors import UserError
from classifier.files import Choices, Source, preview
from classifier.files.reading import label_codes
from classifier.files.text import label_key
from classifier.models import Dataset, DatasetFile, Field

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


def with_known_names(field: Field, source: Source, choices: Choices) -> Choices:
    files = DatasetFile.objects.filter(
        dataset__project=field.project, dataset__state=Dataset.State.READY
    )
    # An archive may hold its own list of names.
    earlier = [
        file
        for file in files.exclude(file="").order_by("-pk")
        if file.choices.get("label_names") or file.name.lower().endswith(_ARCHIVES)
    ]
    if choices.label_names or not earlier:
        return choices
    with suppress(UserError):  # Reading the file reports it.
        seen = preview(source, choices)
        found = {name for row in seen.rows for name in row.labels}
        known = field.labels.filter(key__in=map(label_key, found), pending_in=None).exists()
        if all(map(str.isascii, found)) and not known and (seen.picked["label"] or seen.questions):
            for names in _names_of(earlier):
                if names and all(name.isdecimal() or name in names for name in found):
                    return replace(choices, label_names=names)
    return choices


def _names_of(files: list[DatasetFile]) -> Iterator[Mapping[str, str]]:
    """Only its own file shows whether a list of names counted from 0 or from 1."""
    for file in files:
        with suppress(UserError, OSError), storage.local_path(file.file.name or "") as path:
            yield label_codes(Source(file.name, path), Choices(**file.choices))
