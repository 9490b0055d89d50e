"""Labels in a tree, and very many labels."""

import io

import openpyxl

from classifier.predictions.answers import answerer
from classifier.versions.evaluation import workbooks
from classifier.views.versions import report
from tests.support.factories import make_documents, make_label
from tests.support.stories import stories, train


def test_a_parent_answers_for_unclear_children_and_the_report_says_how_often(project, admin_client):
    rows = stories(240)
    children = iter(["足球", "篮球"] * len(rows))
    make_documents(
        project, [(t, next(children) if label == "体育" else label) for t, label in rows]
    )
    field, sport = project.first_field, make_label(project, "体育")
    field.labels.filter(name__in=["足球", "篮球"]).update(parent=sport)
    version = train(project, holdout=0.5)

    live, fresh = answerer(field, version), stories(60, seed=1)
    results = live.results(live.answer([text for text, _ in fresh]))
    sports = [result for result, (_, label) in zip(results, fresh, strict=True) if label == "体育"]
    broad = [result for result in sports if result["labels"] == ["体育"]]
    assert len(broad) > 0.6 * len(sports)
    assert not any(result["sure"] for result in broad)

    exact, parent = version.evaluation.report["slices"]["broad"]
    assert exact["accuracy"] > 0.85 > parent["accuracy"] > 0.2
    assert "it answers with the parent" in admin_client.get(version.get_absolute_url()).text


def test_a_report_of_many_labels_comes_in_pages_and_without_a_matrix_sheet(
    project, admin_client, monkeypatch
):
    monkeypatch.setattr(report, "LABELS_SHOWN", 2)
    monkeypatch.setattr(workbooks, "LARGEST_MATRIX", 2)
    make_documents(project, stories(60))
    version = train(project, holdout=0.5)
    pages = [admin_client.get(version.get_absolute_url(), {"page": n}) for n in (1, 2)]
    shown = [label["name"] for page in pages for label in page.context["labels"]]
    assert shown == [label["name"] for label in version.evaluation.report["labels"]]
    assert 'rel="next"' in pages[0].text
    book = openpyxl.load_workbook(
        io.BytesIO(workbooks.download_report(version.evaluation).getvalue())
    )
    assert book.sheetnames == ["Summary", "Labels", "Most confused", "Breakdown"]
