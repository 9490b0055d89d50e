import pytest
from django.urls import reverse

from classifier import storage
from classifier.datasets import uploads
from classifier.datasets.importing import start_import
from classifier.events import record
from classifier.files import Source
from classifier.models import Audit, Document, Event, Kind, Origin, Rule
from classifier.predictions.audits import answered_audits
from classifier.predictions.checks import blind_checks
from classifier.predictions.outlook import unclaimed
from classifier.projects.fields import add_field
from classifier.projects.labels import set_retired
from classifier.projects.lifecycle import create_project
from classifier.tags import rule_matching
from classifier.tags.changes import set_tags, tag_document
from classifier.tags.merging import merge_label
from classifier.tags.samples import training_documents
from tests.support.desk import Desk
from tests.support.factories import make_documents, make_label, make_version, run_jobs


def store(project, *texts, label=None, sample_key=0.5):
    return make_documents(project, [(text, label) for text in texts], sample_key=sample_key)


def state(project):
    documents = Document.objects.of(project.first_field).prefetch_related("tags__label")
    return {
        one.text: " ".join([one.origin, *sorted(tag.label.name for tag in one.tags.all())])
        for one in documents
        if one.origin
    }


def settle():
    run_jobs("rules", "score")


@pytest.fixture
def add(project, api):
    def add_rule(query, label="灾害", **more):
        make_label(project, label)
        body = {"query": query, "label": label, "action": "set", "archive": True} | more
        rule = api("POST", "rules", body, status=201)
        settle()
        return rule["id"]

    return add_rule


def by_model(project, document, name):
    event = record(project, None, Event.Kind.TAGS, "")
    wanted = {document.pk: [make_label(project, name).pk]}
    set_tags(event, project.first_field, wanted, Origin.MODEL)


def test_tags_only_what_is_open_and_takes_it_back(project, admin, api, add):
    _, _, modelled, untagged = store(project, "地震", "地震演习", "余震", "地震了")
    store(project, "地震险", label="财经")
    store(project, "地震盲", sample_key=0.01)
    by_model(project, modelled, "体育")
    tag_document(project.first_field, untagged.pk, [], admin, Origin.PICKED)
    rule = add("地震 OR 余震 -演习")
    tagged = {"地震险": "imported 财经", "地震": "rule 灾害", "余震": "rule 灾害"}
    assert state(project) == tagged
    assert [one.text for one in training_documents(project.first_field)] == ["地震险"]
    for query in ({"origin": "rule"}, {"rule": rule}):
        assert len(api("GET", "documents", **query)["items"]) == 2

    api("PATCH", f"rules/{rule}", {"paused": True, "take_back": True})
    settle()
    assert state(project) == {"地震险": "imported 财经"}
    api("PATCH", f"rules/{rule}", {"paused": False})
    settle()
    assert state(project) == tagged
    api("DELETE", f"rules/{rule}")
    settle()
    assert (state(project), api("GET", "rules")["items"]) == (tagged, [])


def test_follows_arrivals_edits_and_undo(project, api, add):
    def post(**texts):
        rows = [{"text": text, "outside_id": key} for key, text in texts.items()]
        api("POST", "documents", {"documents": rows})
        project.first_field.taggings.update(sample_key=0.5)
        settle()

    store(project, "旧地震")
    add("地震", archive=False)
    post(a="新地震", b="又地震")
    assert set(state(project)) == {"新地震", "又地震"}
    given = project.events.filter(kind="tags").get()
    post(a="是误报")
    assert list(state(project)) == ["又地震"]
    api("POST", f"history/{given.pk}/undo")
    post(c="大地震")
    assert list(state(project)) == ["大地震"]


@pytest.mark.parametrize(
    ("several", "both", "left"), [(False, "灾害", "国内"), (True, "国内 灾害", "国内")]
)
def test_rules_that_meet(project, api, add, several, both, left):
    project.fields.update(multi_label=several)
    store(project, "四川地震")
    first, twin = add("地震"), add("震")
    add("四川", "国内")
    for rule, labels in ((first, both), (twin, left)):
        assert state(project) == {"四川地震": f"rule {both}"}
        api("DELETE", f"rules/{rule}?take_back=true")
        settle()
        assert state(project) == {"四川地震": f"rule {labels}"}


def test_follows_its_label(project, admin, api, add):
    store(project, "地震")
    add("地震")
    target = merge_label(make_label(project, "灾害"), admin, make_label(project, "社会").pk)
    assert [(r["label"], r["documents"]) for r in api("GET", "rules")["items"]] == [("社会", 1)]
    for retired, tags in ((True, {}), (False, {"地震": "rule 社会"})):
        set_retired(target, admin, retired)
        settle()
        assert state(project) == tags


def test_audits_are_blind_and_count_for_the_rule_alone(project, api, add, admin_client):
    make_version(project)
    documents = store(project, *(f"地震 {number}" for number in range(9)))
    Audit.objects.create(document=documents[-1], field=project.first_field)
    add("地震")
    desk = Desk(admin_client, project, "queue=audit")
    for name in ("灾害", "灾害", "财经"):
        card = desk.card()
        assert not card["suggested"] and not card["tags"] and "灾害" not in card["html"]
        assert desk.tag(card, name).status_code < 300
    (rule,) = api("GET", "rules")["items"]
    assert (rule["documents"], rule["checked"], rule["right"]) == (6, 3, 2)
    assert not answered_audits(project.first_field) and not blind_checks(project.first_field, 1)
    assert "agreed with 2 of 3" in admin_client.get("/projects/news/rules/").text


@pytest.mark.parametrize("format", ["csv", "ninjs"])
def test_its_tags_stay_a_rules_through_an_export(project, admin, api, add, format):
    store(project, "四川发生地震，暂无人员伤亡")
    store(project, "央行宣布下调存款利率", label="财经")
    add("地震")
    job = api("POST", "exports", {"format": format})["job"]
    (result,) = (one.result for one in run_jobs("export"))
    other = create_project("Other", admin)
    with storage.scratch_folder() as folder:
        (folder / "rows").write_bytes(api("GET", f"/jobs/{job}/download").getvalue())
        dataset = uploads.create_upload(other, admin, [Source(result["name"], folder / "rows")])
    start_import(dataset, admin)
    run_jobs("import")
    assert state(other) == state(project)


def test_the_page_makes_one_of_a_search_and_refuses_bad_ones(project, admin_client):
    url, label = "/projects/news/rules/", make_label(project, "灾害")
    store(project, "地震")
    assert f"{url}?q=" in admin_client.get("/projects/news/documents/", {"q": "地震"}).text
    for query, problem in (
        ("地震 OR", "missing"),
        ("-地震", "at least"),
        ("地震", ""),
        ("地震", "already"),
    ):
        page = admin_client.post(
            url, {"q": query, "label": label.pk, "action": "suggest", "archive": 1}
        )
        assert problem in str(page.context["form"].errors) if problem else page.status_code == 302
    settle()
    assert (admin_client.get(url).context["rules"][0][2].documents, state(project)) == (1, {})


def test_a_suggestion_shows_at_the_desk_with_its_rule(project, api, add, admin_client):
    make_version(project)
    store(project, "球队 比赛 冠军 因地震取消")
    add("地震 OR 余震", action="suggest")
    assert not unclaimed(Document.objects.of(project.first_field))
    desk = Desk(admin_client, project)
    card = desk.card()
    assert card["suggested"] == [make_label(project, "灾害").pk] and "地震 OR 余震" in card["html"]
    desk.tag(card, "灾害")
    (rule,) = api("GET", "rules")["items"]
    assert (rule["documents"], rule["checked"], rule["right"]) == (0, 1, 1)


def test_its_tags_are_marked_in_the_list_of_another_field(project, admin, admin_client, add):
    store(project, "地震")
    add("地震")
    topics = add_field(project, admin, "Topics", Kind.SEVERAL)
    assert (
        ": 灾害 · Rule</span>" in admin_client.get(reverse("documents", args=[topics.address])).text
    )


def test_its_tags_follow_an_edit(project, admin, api, add):
    def edit(**changes):
        api("PATCH", f"rules/{rule}", changes)
        settle()
        return state(project)

    store(project, "旧洪水")
    rule, _ = add("地震", archive=False), make_label(project, "社会")
    *_, checked = store(project, "洪水", "地震", "地震险")
    edit(paused=False)
    desk = {"地震险": "picked 财经"}
    tag_document(
        project.first_field, checked.pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    assert edit(query="洪水") == desk | {"洪水": "rule 灾害"}
    assert edit(label="社会", archive=True) == desk | dict.fromkeys(["洪水", "旧洪水"], "rule 社会")
    assert edit(archive=False, paused=True) == desk | {"洪水": "rule 社会"}
    assert edit(action="suggest", paused=False) == desk
    assert Rule.objects.get().documents().get().text == "洪水"
    api("PATCH", f"rules/{rule}", {"query": "OR", "paused": True}, status=400)
    assert not api("GET", "rules")["items"][0]["paused"]


def test_a_stale_page_overwrites_no_edit(project, api, add, admin_client):
    rule = add("地震")
    url = f"/projects/news/rules/{rule}/"
    form = admin_client.get(url).context["form"]
    sent = form.initial | {"seen": form.seen}
    api("PATCH", f"rules/{rule}", {"query": "余震"})
    assert "someone changed" in admin_client.post(url, sent | {"q": "洪水"}).text
    admin_client.post(url, sent | {"action": "suggest"})
    deleting = {"state": "deleted", "seen": f"地震 {sent['label']} set"}
    assert admin_client.post(f"{url}state/", deleting).status_code == 400
    assert [(r["query"], r["action"]) for r in api("GET", "rules")["items"]] == [
        ("余震", "suggest")
    ]


def test_one_that_fails_says_so_and_stops_no_other(project, api, add, admin_client, monkeypatch):
    matching, _ = rule_matching.matching, store(project, "地震", "洪水")
    monkeypatch.setattr(
        rule_matching, "matching", lambda r: matching(r if r.query != "地震" else 0)
    )
    add("地震"), add("洪水")
    assert list(state(project)) == ["洪水"]
    assert "(AttributeError)" in admin_client.get("/projects/news/rules/").text
    assert "A rule has failed" in admin_client.get("/projects/news/").text
    assert project.events.filter(template__endswith="failed").count() == 1
    monkeypatch.undo()
    add("火灾")
    assert len(state(project)) == 2 and not any(r["error"] for r in api("GET", "rules")["items"])


@pytest.mark.parametrize("queue", ["teach", "newest", "search&q=地震"])
def test_of_several_labels_it_leaves_the_others_to_the_desk(project, add, admin_client, queue):
    make_version(project)
    store(project, "球队 比赛 冠军 因地震取消")
    add("地震")
    Audit.objects.all().delete()
    desk = Desk(admin_client, project, f"queue={queue}")
    assert not desk.card()
    project.fields.update(multi_label=True)
    card = desk.card()
    assert card["suggested"] == [make_label(project, name).pk for name in ("体育", "灾害")]
    desk.tag(card, "体育", "灾害")
    assert list(state(project).values()) == ["accepted 体育 灾害"] and not desk.card()


def test_keywords_are_set_and_suggested(project, admin, admin_client):
    field = add_field(project, admin, "Keywords", Kind.KEYWORDS)
    (document,) = store(project, "任正非在深圳讲话")
    url = reverse("rules", args=[field.address])
    for query, name, action in (
        ("任正非", "华为", "set"),
        ("深圳", "广东", "suggest"),
        ("OR", "无", "set"),
    ):
        admin_client.post(url, {"q": query, "label": name, "action": action, "archive": 1})
    settle()
    assert [label.name for label in field.labels.all()] == ["华为", "广东"]
    assert document.tags.get().label.name == "华为"
    Audit.objects.all().delete()
    assert Desk(admin_client, project, field=field).card()["suggested"] == ["华为", "广东"]
