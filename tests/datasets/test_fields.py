"""Documents that arrive with labels for several fields."""

import json
from collections import Counter
from unittest import mock

import pytest
from django.core.management import CommandError
from django.urls import reverse

from classifier.datasets import importing
from classifier.datasets.conflicts import conflict_counts, keep_all_tags
from classifier.datasets.erasing import start_erasing
from classifier.datasets.importing import start_import
from classifier.datasets.undoing import start_undo
from classifier.errors import UserError
from classifier.files import limits
from classifier.jobs.queueing import cancel_job, startable_ids
from classifier.ml.text.features import Featuriser
from classifier.models import Document, Field, Job, Kind, Origin, Project, Tag, Tagging
from classifier.projects.fields import add_field
from classifier.projects.lookup import get_field
from classifier.tags.changes import tag_document
from tests.datasets.test_commands import run, written  # noqa: F401
from tests.support.factories import make_label, news, run_jobs
from tests.support.uploads import counts, csv_bytes, draft, imported, posted

HEADER = ("text", "section", "topics", "keywords")
ROWS = [
    ("球队夺冠了", "体育", "足球|赛事", "恒大,共和国体育场"),
    ("股市大涨了", "财经", "股票", "华为，任正非"),
    ("新车上市了", "汽车", "", ""),
]
FILE = csv_bytes(ROWS, HEADER)
FIELDS = [("section", ""), ("topics", ""), ("keywords", "keywords")]
KINDS = {"section": "one", "topics": "several", "keywords": "keywords"}
TAGS = {
    "球队夺冠了": {"section": "体育", "topics": "赛事|足球", "keywords": "共和国体育场|恒大"},
    "股市大涨了": {"section": "财经", "topics": "股票", "keywords": "任正非|华为"},
    "新车上市了": {"section": "汽车"},
}


def kinds(project):
    return {field.name: field.kind for field in project.fields.all()}


def tags(project):
    """Each document's labels, in the fields where it is tagged."""
    documents = Document.objects.visible(project)
    found = {document.text: {} for document in documents}
    for one in Tagging.objects.filter(document__in=documents).exclude(origin=""):
        names = Tag.objects.filter(document=one.document, field=one.field).values_list(
            "label__name"
        )
        found[one.document.text][one.field.name] = "|".join(sorted(name for (name,) in names))
    return found


def fresh(project):
    return Project.objects.get(pk=project.pk)


def undo(dataset):
    start_undo(dataset, None)
    run_jobs("undo-upload", "tidy-uploads")


@pytest.mark.parametrize("first", ["--field", "--label"])
def test_the_command_names_fields_after_their_columns(written, first):  # noqa: F811
    options = [first, "section", "--field", "topics", "--field", "keywords:keywords"]
    (result,) = run("import", "desk", written("a.csv", FILE), *options)
    project = Project.objects.get()
    assert (kinds(project), tags(project)) == (KINDS, TAGS)
    assert result["labels"] == result["fields"]["section"] == ["体育", "财经", "汽车"]
    assert result["fields"]["topics"] == ["足球", "赛事", "股票"]
    # A later file needs no options, whatever the order and the case of its columns.
    later = csv_bytes(
        [("深圳 华为", "新机发布了", "手机", "科技")], ("Keywords", "text", "TOPICS", "section")
    )
    run("import", "desk", written("b.csv", later))
    assert tags(project)["新机发布了"] == {
        "section": "科技",
        "topics": "手机",
        "keywords": "华为|深圳",
    }
    for field, error in [
        ("topics:one", "is in use"),
        ("topics:many", "not “many”"),
        ("x", "no column"),
    ]:
        with pytest.raises(CommandError, match=error):
            run("import", "desk", written("a.csv", FILE), "--field", field)


def test_only_keywords_may_be_many_and_a_failed_import_leaves_no_field(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LABELS", 3)
    many = csv_bytes([("夺冠", "体育", "", "甲|乙|丙|丁")], HEADER)

    job = start_import(
        draft(project, many, fields=[("section", ""), ("keywords", "several")]), None
    )
    run_jobs("import", may_fail=True)
    assert "(keywords) is over the limit of 3 labels" in Job.objects.get(pk=job.pk).error
    assert kinds(project) == {"labels": "one"}
    imported(fresh(project), FILE, fields=FIELDS)
    assert tags(project) == TAGS


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_field_shows_only_once_its_import_is_done(project, monkeypatch, is_cancelled):
    publish, seen = importing._publish, []

    def look_first(triage, progress):
        seen.extend([*kinds(project), *project.events.all()])
        with pytest.raises(UserError, match="under way"):
            add_field(fresh(project), None, "Topics")
        if is_cancelled:
            cancel_job(progress.job)
        return publish(triage, progress)

    monkeypatch.setattr(importing, "_publish", look_first)
    monkeypatch.setattr(importing, "KEYWORDS_KEPT", 3)
    project.events.all().delete()
    start_import(draft(project, FILE, fields=FIELDS), None)
    (job,) = run_jobs("import")
    assert seen == ["section"]
    if is_cancelled:
        assert (Field.with_pending.get().name, project.events.count()) == ("labels", 0)
    else:
        assert (kinds(project), tags(project)) == (KINDS, TAGS)
        assert job.result["label_counts"] == {"section": 3, "topics": 3, "keywords": 4}
        assert len(job.result["fields"]["keywords"]) == 3


def test_the_trainings_after_an_import_name_their_fields_and_cut_each_text_once(
    project, admin_client
):
    rows = [(text, name, f"{name}部") for text, name in news(30)]
    file = csv_bytes(rows, ("text", "section", "desk"))
    start_import(draft(project, file, fields=[("section", ""), ("desk", "")]), None)
    run_jobs("import")
    first, second = Job.objects.filter(kind="train").order_by("pk")
    assert startable_ids(first.queue) == [first.pk]
    assert admin_client.get(second.get_absolute_url()).context["subject"]() == "desk"
    count = Featuriser.count_batch
    with mock.patch.object(Featuriser, "count_batch", autospec=True, side_effect=count) as spy:
        assert run_jobs("train") == [first]
    cut = Counter(text for call in spy.call_args_list for text in call.args[1])
    assert {cut[one.model_input] for one in project.documents.all()} == {1}
    assert [field.live.number for field in project.fields.all()] == [1, 1]


def test_a_field_of_one_label_skips_rows_with_more(project):
    assert counts(imported(project, FILE, fields=[("section", ""), ("topics", "one")])) == (2, 0, 1)
    assert kinds(project) == {"section": "one", "topics": "one"}


def test_repeats_fill_and_conflict_in_each_field_and_are_undone(project, admin):
    first = imported(project, FILE, fields=FIELDS[:2])
    before = tags(project)
    rows = [ROWS[0], ("股市大涨了", "财经", "基金", "华为"), ("新车上市了", "", "新能源", "")]
    second = imported(fresh(project), csv_bytes(rows, HEADER), fields=FIELDS[2:])
    project = fresh(project)
    assert counts(second) == (0, 3, 0)
    assert tags(project)["股市大涨了"] == {"section": "财经", "topics": "股票", "keywords": "华为"}
    assert tags(project)["新车上市了"] == {"section": "汽车", "topics": "新能源"}
    assert conflict_counts(project) == {get_field(project, "topics"): 1}
    assert keep_all_tags(project.first_field, admin) == 0
    undo(second)
    assert (tags(project), list(kinds(project))) == (before, ["section", "topics"])
    assert conflict_counts(fresh(project)) == {}
    undo(first)
    assert (tags(project), kinds(project)) == ({}, {"labels": "one"})


def test_an_undone_upload_leaves_the_field_that_an_editor_worked_in(project, admin):
    dataset = imported(project, FILE, fields=FIELDS)
    topics = get_field(fresh(project), "topics")
    document, label = Document.objects.get(text="新车上市了"), topics.labels.get(name="股票")
    tag_document(topics, document.pk, [label.pk], admin, Origin.PICKED)
    undo(dataset)
    assert tags(project) == {"新车上市了": {"topics": "股票"}}
    assert list(kinds(project)) == ["labels", "topics"]
    start_erasing(document, admin)
    run_jobs("erase-document")
    assert not Tagging.objects.exists()
    assert not Tag.objects.exists()


def test_the_preview_offers_fields_and_the_import_trains_each(project, admin_client):
    rows = [(f"{text}{n}", *rest) for n in range(6) for text, *rest in ROWS]
    dataset = draft(project, csv_bytes(rows, ("text", "label", "topics", "keywords")))
    url, prefix = reverse("preview", args=["news", dataset.pk]), dataset.files.get().pk
    (file,) = admin_client.get(url).context["files"]
    offered = [(one["column"].name, one["kind"], one["is_read"]) for one in file["offers"]]
    assert offered == [("topics", "several", False), ("keywords", "keywords", False)]
    sent = {"label": "1", "offer": ["2:none", "3:none"], "field-2": "on", "kind-2": "several"}
    sent = {f"{prefix}-{name}": value for name, value in sent.items()}
    admin_client.post(url, sent | {f"initial-{prefix}-label": "1", "confirm": ""})
    run_jobs("import")
    assert kinds(project) == {"label": "one", "topics": "several"}
    trainings = list(Job.objects.filter(kind="train").order_by("pk"))
    assert [job.field.name for job in trainings] == ["label", "topics"]
    led = admin_client.get(reverse("dataset-imported", args=["news", dataset.pk]))
    assert led.url == trainings[0].get_absolute_url()


def test_a_column_ticked_on_the_page_leaves_the_label_as_it_was_found(project):
    rows = [
        ("夺冠", "体育", "足球", "恒大"),
        ("大涨", "财经", "", "华为"),
        ("上市", "汽车", "", ""),
    ]
    imported(
        project, csv_bytes(rows, ("text", "tag1", "tag2", "keywords")), fields=[(3, "keywords")]
    )
    assert tags(project)["夺冠"] == {"labels": "体育|足球", "keywords": "恒大"}


def test_a_file_with_one_label_column_is_offered_nothing(project, admin_client):
    rows = [(f"{text}{n}", name, "张三李四"[n % 4]) for n in range(6) for text, name, *_ in ROWS]
    dataset = draft(project, csv_bytes(rows, ("text", "label", "author")))
    assert "More fields" not in admin_client.get(reverse("preview", args=["news", dataset.pk])).text


def test_a_kept_column_becomes_a_field_and_goes_with_its_upload(project, admin_client, api):
    dataset = imported(project, FILE, label="section")
    assert "Make it a field" in admin_client.get(dataset.get_absolute_url()).text
    admin_client.post(
        reverse("column-take", args=["news"]), {"column": "keywords", "kind": "keywords"}
    )
    for _ in range(2):
        job = api("POST", "column-imports", {"column": "topics"})["job"]
        run_jobs("take-column")
    assert (kinds(project), tags(project)) == (KINDS, TAGS)
    assert "topics: 0." in admin_client.get(Job.objects.get(pk=job).result["url"], follow=True).text
    assert "Make it a field" not in admin_client.get(dataset.get_absolute_url()).text
    api("POST", "column-imports", {"column": "nothing"}, status=400)
    undo(dataset)
    assert kinds(project) == {"labels": "one"}


def test_the_api_uploads_fields(project, api):
    field = ["section", "topics", "keywords:keywords"]
    seen = api("POST", "previews", file=posted(ROWS, header=HEADER), field=field)
    assert seen["rows"][1]["fields"] == {"topics": ["股票"], "keywords": ["华为", "任正非"]}
    api("POST", "datasets", file=posted(ROWS, header=HEADER), field=field)
    run_jobs("import")
    assert (kinds(project), tags(project)) == (KINDS, TAGS)


def test_posted_documents_take_fields_under_the_rules_of_labels(project, api, api_of, editor):
    make_label(project, "足球", add_field(project, None, "topics"))
    add_field(project, None, "keywords", Kind.KEYWORDS)

    def post(caller, status=200, **document):
        body = {"documents": [{"text": "夺冠", "outside_id": 1, **document}]}
        return caller("POST", "documents", body, status=status)

    post(api_of(editor), fields={"Topics": ["足球"], "keywords": ["恒大", "广州"]})
    assert tags(project) == {"夺冠": {"topics": "足球", "keywords": "广州|恒大"}}
    assert "fields.topics" in str(post(api_of(editor), 400, fields={"topics": ["篮球"]}))
    assert "no field" in str(post(api, 400, fields={"other": []}))
    assert "takes one label" in str(post(api, 400, fields={"topics": ["足球", "篮球"]}))
    assert "twice" in str(post(api, 400, labels=["体育"], fields={"labels": ["财经"]}))
    post(api, labels=["体育"], fields={"topics": ["篮球"], "keywords": []})
    assert tags(project) == {"夺冠": {"labels": "体育", "topics": "篮球", "keywords": "广州|恒大"}}


def test_json_lines_may_nest_their_fields(project):
    lines = [
        {"text": "夺冠", "labels": ["体育"], "fields": {"section": ["体育"], "topics": ["足球"]}}
    ]
    lines.append(
        {"text": "大涨", "labels": ["财经"], "fields": {"section": ["财经"], "topics": []}}
    )
    imported(project, "\n".join(map(json.dumps, lines)).encode(), name="a.jsonl")
    assert tags(project) == {
        "夺冠": {"section": "体育", "topics": "足球"},
        "大涨": {"section": "财经"},
    }
    assert not Document.objects.exclude(extra={}).exists()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "json"])
def test_an_export_of_several_fields_imports_whole(project, tmp_path, suffix):
    rows = [(*row, place) for row, place in zip(ROWS, ['["广州, 中国"]', "深圳", ""], strict=True)]
    # The last has the name of one of the export's own columns.
    imported(project, csv_bytes(rows, (*HEADER, "source")), fields=[*FIELDS, ("source", "one")])
    Tagging.objects.update(sample_key=0.5)
    Tagging.objects.filter(document__text="股市大涨了", field__name="topics").update(origin="model")
    if suffix != "json":  # ninjs cannot say "none of these".
        none = Tagging.objects.filter(document__text="新车上市了", field__name="topics")
        none.update(origin="imported")
    run("export", "news", tmp_path / f"out.{suffix}")
    run("import", "copy", tmp_path / f"out.{suffix}")
    copy = Project.objects.get(slug="copy")
    assert (list(kinds(copy).items()), tags(copy)) == (list(kinds(project).items()), tags(project))
    by_model = Tagging.objects.filter(field__project=copy, origin="model")
    assert list(by_model.values_list("document__text", "field__name")) == [("股市大涨了", "topics")]
    assert not copy.documents.exclude(extra={}).exists()


def test_a_column_of_places_is_offered_but_an_author_is_not(project, admin_client):
    rows = [
        (f"{ROWS[n % 3][0]}{n}", ROWS[n % 3][1], *["华东 张三", "华南 李四"][n % 2].split())
        for n in range(24)
    ]
    dataset = draft(project, csv_bytes(rows, ("正文", "栏目", "地区", "作者")))
    (file,) = admin_client.get(reverse("preview", args=["news", dataset.pk])).context["files"]
    assert [one["column"].name for one in file["offers"]] == ["地区"]
