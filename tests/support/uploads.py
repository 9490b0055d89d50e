"""Files to upload, and what became of them."""

import csv
import io
import tempfile
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from classifier.datasets.importing import start_import
from classifier.datasets.uploads import create_upload
from classifier.files import Choices, Source
from classifier.models import Document
from tests.support.factories import run_jobs


def csv_bytes(rows, header=("text", "label"), encoding="utf-8"):
    stream = io.StringIO()
    csv.writer(stream).writerows([header, *rows] if header else rows)
    return stream.getvalue().encode(encoding)


def posted(rows, name="news.csv", **options):
    return SimpleUploadedFile(name, csv_bytes(rows, **options))


def draft(project, content, name="news.csv", is_test=False, **choices):
    """`content` is bytes, or pairs of a text and a label."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(content if isinstance(content, bytes) else csv_bytes(content))
        choices = Choices(**choices)
        return create_upload(project, None, [Source(name, path)], choices, is_test=is_test)


def imported(project, content, **options):
    dataset = draft(project, content, **options)
    start_import(dataset, None, train=False)
    run_jobs("import")
    dataset.refresh_from_db()
    return dataset


def counts(dataset):
    return dataset.added, dataset.repeated, dataset.skipped


def stored(project):
    """Each visible document's text, with its labels joined by |."""
    documents = Document.objects.visible(project).prefetch_related("tags__label")
    found = {d.text: "|".join(sorted(tag.label.name for tag in d.tags.all())) for d in documents}
    assert len(found) == len(documents)
    return found
