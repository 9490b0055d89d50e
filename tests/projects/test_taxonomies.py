"""Lists and sheets of labels, other names, deleting, and the tree."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import translation
from playwright.sync_api import expect

from classifier.errors import UserError
from classifier.files import Source
from classifier.files.iptc import read_topics
from classifier.files.label_lists import parse_labels
from classifier.models import Feed, Label, Origin, Role
from classifier.predictions.answers import answerer
from classifier.projects import labels
from classifier.projects.label_deletion import delete_unused
from classifier.projects.label_lists import add_labels
from classifier.projects.label_lookup import labels_named
from classifier.projects.label_names import (
    names_by_language,
    set_names_by_language,
    shown_description,
)
from classifier.projects.label_tree import label_tree
from classifier.tags import merging
from classifier.tags.changes import tag_document
from classifier.tags.samples import label_hints
from classifier.versions.requests import start_training
from tests.support.factories import (
    make_documents,
    make_label,
    make_user,
    make_version,
    news,
    run_jobs,
)
from tests.support.shared import shared_path
from tests.support.uploads import csv_bytes, imported, stored


def outline(project):
    return " ".join("-" * one.depth + one.label.name for one in label_tree(project.first_field))


def paste(project, text):
    add_labels(project.first_field, None, parse_labels(text))
    return dict(Label.objects.listed(project.first_field).values_list("name", "pk"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("国内，社会，财经", "国内|社会|财经"),
        ("国内、社会; 财经\t体育,汽车。", "国内|社会|财经|体育|汽车"),
        ("sport, politics, R&D; weather", "sport|politics|R&D|weather"),
        ("crime, law and justice", "crime, law and justice"),
        (
            "Washington, D.C.\r\n\r\n犯罪、法律与司法\n国内、共和国",
            "Washington, D.C.|犯罪、法律与司法|国内|共和国",
        ),
        ('"Paris, Texas", 球类（足球、篮球）', "Paris, Texas|球类（足球、篮球）"),
        ("1. 5G\n2、3.15晚会\n- 2024", "5G|3.15晚会|2024"),
        ("名称\t上级\n足球\t体育", "足球"),
    ],
)
def test_a_pasted_list_is_cut_where_people_mean(text, names):
    assert "|".join(row.name for row in parse_labels(text)) == names


def test_a_pasted_list_nests_and_says_what_was_there(project, admin_client):
    make_label(project, "体育")
    url = reverse("labels", args=[project.slug])
    page = admin_client.post(url, {"name": "体育\n  足球，篮球\n\t\tNBA\n财经"}, follow=True).text
    assert "Added (4): 足球 · 篮球 · NBA · 财经. There already (1): 体育." in page
    assert outline(project) == "体育 -足球 -篮球 --NBA 财经"
    for text, error in [
        ("甲\n 其他\n乙\n 其他", "Line 4 puts"),
        ("新\nNBA\n 体育", "under itself"),
    ]:
        assert error in admin_client.post(url, {"name": text}).text
    assert outline(project) == "体育 -足球 -篮球 --NBA 财经"


@pytest.mark.parametrize(
    "sheet",
    [
        "Our sections;;;;\nName;Parent;Code;Other_names;English\n"
        "足球;S1;;soccer|英式足球;football\n体育;;S1;;",
        "一级分类,二级分类,代码,别名,英文名\n体育,,S1,,\n,足球,,soccer、英式足球,football",
    ],
)
def test_a_sheet_can_be_taken_twice(project, admin_client, sheet):
    for said in ("Added (2)", "There already (2)"):
        file = SimpleUploadedFile("labels.csv", sheet.encode("gb18030"))
        url = reverse("labels-sheet", args=[project.slug])
        assert said in admin_client.post(url, {"file": file}, follow=True).text
    assert outline(project) == "体育 -足球"
    football = Label.objects.get(name="足球")
    assert football.parent.code == "S1"
    assert names_by_language([football.pk]) == {football.pk: {"en": "football"}}
    imported(project, [("球队夺冠了", "Soccer"), ("教练辞职了", "英式足球")])
    assert set(stored(project).values()) == {"足球"}


def add_topics(project, language):
    texts = [f"{of} ({one})" for one in ("en-GB", "zh-Hans") for of in ("Name", "Definition")]
    sheet = [
        ("Level1/NewsCode", "Level2/NewsCode", *texts),
        ("medtop:1", "", "sport", "Contests", "体育", "各种比赛"),
        ("", "medtop:2", "golf", "Clubs and holes", "高尔夫", "挥杆入洞"),
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "t").write_bytes(csv_bytes(sheet, header=None))
        topics = read_topics(Source("t.csv", Path(folder, "t")), language, 2)
    return merging.take_in_topics(project.first_field, None, topics, language)


@pytest.mark.parametrize("steps", ["own en zh", "own zh en", "en own zh"])
def test_a_desks_own_label_becomes_the_topic_of_its_name(project, steps):
    for step in steps.split():
        if step == "own":
            imported(project, [("球队夺冠了", "体育")])
        else:
            outcome = add_topics(project, step)
    assert outcome.merged == [("体育", "sport")] * steps.startswith("en")
    own, golf = Label.objects.listed(project.first_field).order_by("code")
    assert (own.name, own.code, golf.parent) == ("体育", "medtop:1", own)
    assert names_by_language([own.pk])[own.pk] == {"en": "sport"}
    assert stored(project) == {"球队夺冠了": "体育"}
    for language, texts in (("en", "Contests Clubs and holes"), ("zh-hans", "各种比赛 挥杆入洞")):
        with translation.override(language):
            assert " ".join(map(shown_description, (own, golf))) == texts


def test_twins_that_both_have_tags_wait_for_an_admin(project):
    add_topics(project, "en")
    imported(project, [("球队夺冠了", "体育"), ("A late goal", "sport")])
    assert add_topics(project, "zh").kept_apart == [("体育", "sport")]
    assert stored(project) == {"球队夺冠了": "体育", "A late goal": "sport"}
    own = make_label(project, "体育")
    merging.merge_label(make_label(project, "sport"), None, own.pk)
    assert not add_topics(project, "zh").kept_apart
    assert names_by_language([own.pk])[own.pk] == {"en": "sport"}


def test_iptc_in_a_second_language_adds_names(project, admin_client):
    for language in ("en-GB", "zh-Hans", "en-GB"):
        with shared_path("files/iptc_media_topics_2023.xlsx").open("rb") as file:
            fields = {"file": file, "language": language, "depth": 1}
            admin_client.post(reverse("labels-iptc", args=[project.slug]), fields)
    assert Label.objects.listed(project.first_field).count() == 17
    sport = Label.objects.get(name="sport")
    assert labels_named(project.first_field, ["体育"]) == {"体育": sport.pk}
    url = reverse("labels", args=[project.slug])
    assert "<span>sport</span>" in admin_client.get(url).text
    admin_client.cookies["django_language"] = "zh-hans"
    assert "<span>体育</span>" in admin_client.get(url).text


def test_a_languages_name_is_swapped_but_never_taken_or_inherited(project, admin_client):
    sport, games = make_label(project, "sport"), make_label(project, "games")
    set_names_by_language(sport, None, {"zh": "体育"})
    with pytest.raises(UserError, match="already means the label “sport”"):
        labels.add_label(project.first_field, None, "体育")
    url = reverse("label", args=[project.slug, sport.pk])
    admin_client.post(url, {"name": "体育", "zh": "体育", "en": "sport", "other_names": "运动"})
    assert names_by_language([sport.pk]) == {sport.pk: {"en": "sport"}}
    merging.merge_label(sport, None, games.pk)
    assert not names_by_language([games.pk])
    assert set(labels_named(project.first_field, ["体育", "sport", "运动"]).values()) == {games.pk}


def test_a_label_is_shown_and_starts_by_its_other_name(project, admin_client, api):
    make_documents(project, [("球队夺冠了", "S01")])
    label = make_label(project, "S01")
    changed = api("PATCH", f"labels/{label.pk}", {"names": {"zh": "体育"}})
    assert (changed["name"], changed["other_names"]) == ("S01", ["体育"])
    assert "球队" in label_hints([label])["S01"].topic_words
    admin_client.cookies["django_language"] = "zh-hans"
    assert 'accent">体育<' in admin_client.get(reverse("documents", args=[project.slug])).text
    desk = admin_client.get(reverse("desk-labels", args=[project.slug])).json()
    [shown] = desk["fields"][0]["labels"]
    assert (shown["name"], shown["names"][1]) == ("体育", ["体育", ["ti", "yu"]])
    added = api("POST", "label-list", {"text": "体育，财经"})
    assert (added["added_labels"], added["existing_labels"]) == (["财经"], ["S01"])
    assert "Retire it or merge it" in str(api("DELETE", f"labels/{label.pk}", status=400))
    api("DELETE", f"labels/{make_label(project, '财经').pk}", status=204)
    assert outline(project) == "S01"


def test_pages_show_the_readers_name_and_the_api_the_labels_own(project, admin_client, api):
    make_documents(project, news(45))
    start_training(project.first_field, None)
    run_jobs("train", "score")
    sport = make_label(project, "体育")
    api("PATCH", f"labels/{sport.pk}", {"names": {"en": "sport"}, "descriptions": {"en": "Games"}})
    pages = "versions/1/ versions/1/documents/?true=0 documents/ history/ rules/ explore/ coverage/"
    for path in [*pages.split(), "desk/?queue=label"]:
        page = admin_client.get(f"/projects/news/{path}").text
        assert "sport" in page and "体育" not in page, path
    page = admin_client.post("/projects/news/classify/", {"text": "球队 比赛"}).text
    assert "<h2>sport</h2>" in page and "体育" not in page
    assert "sport" not in str([api("GET", path) for path in ("versions/1", "history")])


def test_only_labels_that_were_never_used_are_deleted(project):
    field, [document] = project.first_field, make_documents(project, [("球队夺冠了", None)])
    ids = paste(project, "上\n 现用\n曾用\n并入\n订阅\n空\n 空的下级")
    former = make_label(project, "旧")
    for pk in (former.pk, ids["曾用"], ids["现用"]):
        tag_document(field, document.pk, [pk], None, Origin.PICKED)
    merging.merge_label(former, None, ids["并入"])
    Feed.objects.create(dataset=document.dataset, categories={"a": ids["订阅"], "b": None})
    _, kept = delete_unused(field, None, list(ids.values()))
    assert [str(reason).split(",")[0].split(".")[0] for reason in kept] == [
        "“上” has labels under it",
        "“现用” is on documents",
        "“曾用” was on documents",
        "“并入” was on documents",
        "“订阅” is used by a feed",
    ]
    assert outline(project) == "上 -现用 曾用 并入 订阅"
    assert paste(project, "空")["空"] != ids["空"]


def test_a_version_that_knew_a_deleted_label_still_answers(project):
    make_version(project)
    field, texts = project.first_field, [text for text, _ in news(3)]
    cars = make_label(project, "汽车")
    cars.tags.all().delete()
    assert delete_unused(field, None, [cars.pk])[0] == [cars]
    model = answerer(field)
    assert {one["labels"][0] for one in model.results(model.answer(texts))} <= {"体育", "财经"}


def test_the_tree_folds_finds_and_changes_many(project, page_of):
    paste(project, "体育\n 足球\n  英超\n 篮球\n财经\n" + "\n".join(f" 股票{n}" for n in range(30)))
    page = page_of(make_user("chief", project, Role.ADMIN))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(reverse("labels", args=[project.slug]))
    shown = page.locator("#tree tbody tr:visible th > :first-child")
    expect(shown).to_have_text(["体育", "财经"])
    page.get_by_role("button", name="体育").click()
    expect(shown).to_have_text(["体育", "足球", "篮球", "财经"])
    page.get_by_role("checkbox", name="足球").check()
    page.locator("#tree-changes select").select_option(label="财经")
    page.get_by_role("button", name="Move there").click()
    expect(shown).to_have_text(["体育", "篮球", "财经"])
    page.fill("#tree-search", "英超")
    expect(shown).to_have_text(["财经", "足球", "英超"])
    page.fill("#tree-search", "股票")
    page.check("#tree-all")
    page.get_by_role("button", name="Delete unused").click()
    expect(page.get_by_text("Deleted labels: 30")).to_be_visible()
    page.get_by_role("checkbox", name="财经").check()
    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_text("Retired labels: 3")).to_be_visible()
    assert outline(project) == "体育 -篮球 财经 -足球 --英超"
