import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from classifier.errors import UserError
from classifier.files import Source
from classifier.files.keyword_lists import read_keywords
from classifier.models import Job, Kind, Label, Origin, Tag
from classifier.predictions.answers import answerer
from classifier.projects import keywords, label_names, labels
from classifier.projects.fields import add_field
from classifier.tags.changes import tag_document
from classifier.versions import requests
from classifier.versions.retraining import retrain_fields
from classifier.versions.transfer import write_download
from tests.support.factories import make_documents, run_jobs

HUAWEI = "华为创始人任正非在深圳宣布裁员"
TEAMS, FIRMS = ["湖人", "火箭", "勇士", "马刺"], ["腾讯", "小米", "百度", "联想"]
CITIES = ["北京", "上海", "南京", "杭州", "成都", "重庆"]
TAGGED = [
    *((f"{team}在{city}赢得比赛", [team, "篮球"]) for team in TEAMS for city in CITIES),
    *((f"{firm}在{city}发布新手机", [firm, "科技"]) for firm in FIRMS for city in CITIES),
]


@pytest.fixture
def field(project, admin):
    return add_field(project, admin, "关键词", Kind.KEYWORDS)


def train(field):
    job = requests.start_training(field, None)
    run_jobs()
    field.refresh_from_db()
    return Job.objects.get(pk=job.pk).result


def said(field, text):
    live = answerer(field)
    return {one["name"]: one["kind"] for one in live.results(live.answer([text]))[0]["keywords"]}


def url(name, field, *parts):
    return reverse(name, args=[field.address, *parts])


def test_with_no_tags_it_trains_by_itself_and_its_suggestions_become_no_labels(
    project, field, editor, client_of
):
    make_documents(project, [(HUAWEI, None)])
    retrain_fields()
    run_jobs()
    field.refresh_from_db()
    assert said(field, HUAWEI) == {"华为": "organisation", "任正非": "person", "深圳": "place"}
    assert set(field.predictions.get().label_ids) == {"华为", "任正非", "深圳"}
    assert "No keywords yet" in client_of(editor).get(url("labels", field)).text
    field.taggings.update(sample_key=0.5)
    assert "任正非, " in client_of(editor).get(url("documents", field)).text


def test_answers_follow_other_names_merges_and_retiring(project, field, admin):
    make_documents(project, [(HUAWEI, None)])
    train(field)
    keywords.add_keyword(field, admin, "Huawei", "organisation", ["华为"])
    labels.set_retired(keywords.add_keyword(field, admin, "深圳"), admin, True)
    assert said(field, HUAWEI) == {"Huawei": "organisation", "任正非": "person"}
    with pytest.raises(UserError, match="already means the keyword “Huawei”"):
        keywords.add_keyword(field, admin, "华为")
    label_names.set_other_names(field.labels.get(name="Huawei"), admin, [])
    assert "华为" in said(field, HUAWEI)


def test_word_lists_steer_the_next_version(project, field, admin, client_of, api):
    text = "新华社记者：华为创始人任正非在深圳宣布裁员，发布松山湖计划"
    make_documents(project, [(text, None)])
    keywords.add_keyword(field, admin, "华为技术", others=["任正非"])
    train(field)
    assert {"华为", "华为技术", "新华社"} <= set(said(field, text))
    assert "松山湖计划" not in said(field, text)
    client = client_of(admin)
    client.post(url("word-lists", field), {"name": "stop_words", "entries": "新华社\n计划"})
    api("PUT", "word-lists/muted_words?field=关键词", {"entries": ["华为", "宣布裁员"]})
    api("PUT", "word-lists/dictionary?field=关键词", {"entries": ["松山湖计划 5 n"]})
    run_jobs()
    field.refresh_from_db()
    assert {"松山湖计划", "松山湖"} & set(said(field, text)) == {"松山湖计划"}
    assert not {"华为", "华为技术", "裁员", "新华社"} & set(said(field, text))
    assert "宣布裁员" in client.get(url("version-lists", field, 2)).text


def test_a_version_that_gives_worse_keywords_does_not_go_live(project, field):
    make_documents(project, TAGGED, field=field)
    train(field)
    # Numbers that keep them from counting as reprints of one story.
    tests = [
        (text + "".join(f" {n}0{k}" for k in range(9)), names)
        for n, (text, names) in enumerate(TAGGED)
    ]
    make_documents(project, tests, field=field, is_test=True)
    learnt = Tag.objects.filter(document__dataset__is_test=False)
    learnt.filter(label__name__in=["篮球", "科技"]).delete()
    assert not train(field)["live"]
    assert field.versions.get(number=2).comparison.verdict == "worse"


def test_versions_are_scored_compared_and_moved(project, field, admin, client_of):
    make_documents(project, TAGGED, field=field)
    result, client = train(field), client_of(admin)
    report = field.live.evaluation.report
    assert (report["support"], result["recall"]) == (2 * report["count"], report["recall"])
    assert report["recall"] > 0.9
    assert set(said(field, "火箭在武汉赢得比赛")) == {"火箭", "篮球"}
    assert Label.objects.get(name="篮球").uses == 24

    train(field)
    comparison = field.live.comparison
    assert (field.live.number, comparison.report["fixed"], comparison.report["broken"]) == (2, 0, 0)
    rows = [
        {"text": "火箭在武汉赢得比赛", "label": "体育", "关键词": ["火箭", "篮球", "武汉", "NBA"]}
    ]
    content = io.BytesIO("\n".join(map(json.dumps, rows)).encode())
    requests.start_evaluation(field, admin, "test.jsonl", content)
    write_download(field.live, model := io.BytesIO())
    model.seek(0)
    requests.start_upload(field, admin, "model", 1, model)
    run_jobs()
    batch = field.evaluations.get(method="file")
    assert (batch.report["precision"], batch.report["recall"]) == (1, 0.5)
    assert field.versions.get(uploaded=True).recipe == "keywords"

    assert "Precision" in (page := client.get(url("version", field, 1)).text)
    assert "matrix" not in page
    addresses = [
        *(url(name, field) for name in ("project", "versions", "evaluations", "labels")),
        *(url(f"version-{name}", field, 1) for name in ("documents", "report", "predictions")),
        *(url(name, field, comparison.pk) for name in ("comparison", "comparison-documents")),
        *(url(name, field, batch.pk) for name in ("evaluation", "evaluation-rows", "predictions")),
    ]
    assert [one for one in addresses if client.get(one).status_code != 200] == []
    assert client.get(url("word", field)).url == url("versions", field)
    page = client.post(url("classify", field), {"text": "火箭在武汉赢得比赛"}).text
    assert "<mark>火箭</mark>" in page


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.csv",
            "我们的词表\n类型,关键词,别名,备注\n机构,华为,Huawei；HUAWEI Tech,x\n\n,裁员,,\n",
        ),
        ("a.txt", "华为\tHuawei\tORG\tHUAWEI Tech\r\n裁员\r\n"),
        ("a.csv", 'Name;Kind;Aliases\n华为;Organization;"Huawei, HUAWEI Tech"\n裁员;;\n'),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-8-sig"))
    found = read_keywords(Source(name, tmp_path / name))
    assert found == [("华为", "organisation", ["Huawei", "HUAWEI Tech"]), ("裁员", None, [])]


def test_a_list_is_taken_once_and_a_clash_waits_for_a_person(project, field, admin, client_of):
    make_documents(
        project, [("Tencent grows", ["Tencent"]), ("华为公司说", ["华为公司"])], field=field
    )
    client, content = client_of(admin), "华为,机构,Huawei\n腾讯,机构,Tencent\n裁员\n".encode()
    for name in ("a.csv", "again.csv"):
        client.post(url("keyword-upload", field), {"file": SimpleUploadedFile(name, content)})
        run_jobs()
    field.refresh_from_db()
    assert Label.objects.listed(field).count() == 5
    assert said(field, "huawei宣布裁员") == {"华为": "organisation", "裁员": ""}

    pairs = {pair.other.name: pair for pair in keywords.open_pairs(field)}
    assert {(pair.one.name, name) for name, pair in pairs.items()} == {
        ("Tencent", "腾讯"),
        ("华为公司", "华为"),
    }
    client.post(url("keyword-pair", field, pairs["腾讯"].pk), {"keep": pairs["腾讯"].other_id})
    client.post(url("keyword-pair", field, pairs["华为"].pk), {})
    # From a stale page.
    client.post(url("keyword-pair", field, pairs["华为"].pk), {"keep": pairs["华为"].other_id})
    train(field)
    assert not keywords.open_pairs(field).exists()
    assert [label.name for label in keywords.search(field, "tenc")] == ["腾讯"]
    assert [label.name for label in keywords.search(field, "华为")] == ["华为公司", "华为"]


def test_completion_finds_any_name_the_most_used_first(field, admin):
    for name, others in [
        ("Hua Hin", []),
        ("华为", ["Huawei"]),
        ("Xinhua", []),
        ("hua", []),
        ("Huang", []),
    ]:
        keywords.add_keyword(field, admin, name, others=others)
    field.labels.filter(name__in=["华为", "Xinhua"]).update(uses=5)
    field.labels.filter(name="Huang").update(retired=True)
    found = [(keyword.name, matched) for keyword, matched in keywords.complete(field, " ＨＵＡ")]
    assert found == [("hua", "hua"), ("华为", "Huawei"), ("Hua Hin",) * 2, ("Xinhua",) * 2]


def test_only_a_keyword_that_was_never_used_is_deleted(project, field, admin, client_of, api):
    (document,) = make_documents(project, [(HUAWEI, None)])
    typo = keywords.add_keyword(field, admin, "Huawie", others=["华威"])
    used, formerly, spare = keywords.keyword_ids(field, ["华为", "深圳", "裁员"])
    for ids in ([formerly], [used]):
        tag_document(field, document.pk, ids, admin, Origin.PICKED)
    client = client_of(admin)
    assert "would lose their tags" in client.get(url("label", field, used)).text
    assert 'value="delete"' in client.get(url("label", field, typo.pk)).text
    client.post(url("labels-change", field), {"action": "delete", "ids": f"{typo.pk},{used}"})
    api("DELETE", f"labels/{spare}?field=关键词")
    api("DELETE", f"labels/{formerly}?field=关键词", status=400)
    assert {label.name for label in keywords.search(field)} == {"华为", "深圳"}
    assert keywords.complete(field, "华威") == []
    assert keywords.add_keyword(field, admin, "Huawie", others=["华威"]) != typo


def test_no_page_or_save_reads_every_keyword(project, field, admin, client_of):
    (document,) = make_documents(project, [(HUAWEI, None)])
    ids = keywords.keyword_ids(field, [f"词{number}" for number in range(3000)])
    train(field)
    client, made = client_of(admin), []
    with CaptureQueriesContext(connection) as queries:
        tag_document(field, document.pk, ids[:2], admin, Origin.PICKED)
        for name in ("project", "labels", "documents", "history", "webhooks"):
            made.append(client.get(url(name, field), {"label": ids[-1]}).status_code)
        for name in ("document", "document-answer"):
            made.append(client.get(url(name, field, document.pk)).status_code)
        made.append(client.get(url("label", field, ids[-1])).status_code)
    assert set(made) == {200}
    with connection.cursor() as cursor:
        for sql in {query["sql"] for query in queries if 'FROM "classifier_label"' in query["sql"]}:
            cursor.execute(sql)
            assert len(cursor.fetchall()) < 3000, sql


def test_typing_keywords_on_a_documents_page(project, field, admin, page_of):
    (document,) = make_documents(project, [(HUAWEI, None)])
    field.taggings.update(sample_key=0.5)
    keywords.add_keyword(field, admin, "华为", others=["Huawei"])
    train(field)
    page = page_of(admin)
    page.goto(url("document", field, document.pk))
    box = page.get_by_role("combobox")
    box.fill("huaw")
    page.get_by_role("option", name="华为").wait_for()
    box.press("ArrowDown")
    box.press("Enter")
    box.fill("手机，芯片")
    page.get_by_role("button", name="Remove 手机").click()
    page.get_by_role("button", name="任正非", exact=True).click()
    box.fill("裁员")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/?done=*")
    tags = document.tags.filter(field=field).values_list("label__name", flat=True)
    assert set(tags) == {"华为", "芯片", "任正非", "裁员"}
