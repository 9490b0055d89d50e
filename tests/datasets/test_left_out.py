"""Every way to read a file says what it left out, and knows the project's label numbers."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from classifier.models import Evaluation, Job
from tests.files.samples import xlsx, zipped
from tests.support.factories import make_version, news, run_jobs
from tests.support.uploads import csv_bytes, imported, stored

LEFT_OUT = "Left out of a.xlsx, with the number of rows in each: Notes (2)."


def workbook():
    return xlsx({"News": [("text", "label"), *news(30, seed=5)], "Notes": [["Ask Li"], ["Done"]]})


def test_pages_name_a_sheet_that_was_left_out(project, admin_client):
    make_version(project)
    dataset = imported(project, workbook(), name="a.xlsx")
    for page in ("classify-file", "evaluations"):
        file = SimpleUploadedFile("a.xlsx", workbook())
        admin_client.post(reverse(page, args=[project.slug]), {"file": file})
    run_jobs("classify-file", "evaluate")
    classified = Job.objects.get(kind="classify-file").result
    evaluation = Evaluation.objects.get(name="a.xlsx")
    assert classified["notes"] == [LEFT_OUT]
    for url in (dataset.get_absolute_url(), classified["url"], evaluation.get_absolute_url()):
        assert LEFT_OUT in admin_client.get(url).content.decode()


def test_commands_name_sheets_and_rows_that_were_left_out(project, tmp_path, capsys):
    make_version(project)
    (tmp_path / "a.xlsx").write_bytes(workbook())
    (tmp_path / "b.csv").write_bytes(csv_bytes(news(9)) + b"bad \xff byte,x\r\n")
    unread = "Rows of b.csv that could not be read: 1 (11)."
    for name, told in (("a.xlsx", LEFT_OUT), ("b.csv", unread)):
        for command, *more in (
            ["classify"],
            ["classify", "--out", tmp_path / "o.csv"],
            ["evaluate"],
        ):
            call_command(command, project.slug, tmp_path / name, "--encoding=utf-8", *more)
            assert told in capsys.readouterr().err


@pytest.mark.parametrize("packed", [False, True])
def test_a_second_file_of_numbers_takes_the_names_of_the_first(project, packed):
    names, texts = ["体育", "财经", "汽车"], [text for text, _ in news(5)]
    first = csv_bytes(zip(texts, "123", strict=False))
    if packed:
        imported(project, zipped({"a.csv": first, "class.txt": "\n".join(names)}), name="a.zip")
    else:
        imported(project, first, label_names=names)
    # Alone, these numbers would count from 0.
    imported(project, list(zip(texts[3:], "12", strict=True)))
    assert stored(project) == dict(zip(texts, names + names[:2], strict=True))
