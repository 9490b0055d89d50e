import pytest
from django.urls import reverse

from classifier.datasets.conflicts import open_conflicts
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError
from classifier.events import record
from classifier.models import Document, Event, Label
from classifier.predictions.answers import answerer
from classifier.projects import labels
from classifier.projects.label_tree import counted_label_tree
from classifier.tags import merging
from tests.support.factories import make_documents, make_label, make_version, news
from tests.support.shared import shared_path
from tests.support.uploads import counts, imported, stored

ROWS = [("球队夺冠了", "体育"), ("股市大涨了", "财经"), ("新车上市了", "汽车")]


def tree(project):
    return [
        (one.label.name, one.depth, one.count) for one in counted_label_tree(project.first_field)
    ]


def test_adding_describing_and_nesting(project, admin_client):
    imported(project, ROWS)
    url, sport = reverse("labels", args=[project.slug]), make_label(project, "体育")
    admin_client.post(url, {"name": "文体", "description": "文化与体育"})
    parent = Label.objects.get(name="文体")
    admin_client.post(f"{url}{sport.pk}/", {"name": "体育", "parent": parent.pk})
    assert tree(project) == [("财经", 0, 1), ("汽车", 0, 1), ("文体", 0, 0), ("体育", 1, 1)]
    assert filtered_documents(project.first_field, DocumentFilter(label=parent.pk)).count() == 1
    assert "文化与体育" in admin_client.get(url).text
    assert "already" in admin_client.post(url, {"name": " 体育 "}).text
    looped = admin_client.post(f"{url}{parent.pk}/", {"name": "文体", "parent": sport.pk})
    assert "under itself" in looped.text


def test_a_former_name_still_means_the_label_until_it_is_used_again(project):
    imported(project, ROWS)
    labels.change_label(make_label(project, "体育"), None, "Sport", "", None)
    assert counts(imported(project, [*ROWS, ("教练辞职了", "体育")])) == (1, 3, 0)
    assert stored(project)["教练辞职了"] == "Sport"
    assert not open_conflicts(project.first_field)
    labels.add_label(project.first_field, None, "体育")
    assert tree(project) == [("Sport", 0, 2), ("财经", 0, 1), ("汽车", 0, 1), ("体育", 0, 0)]


def test_merging_moves_tags_once_and_ends_conflicts(project, admin_client):
    imported(project, [*ROWS, ("车企的股票", "财经|汽车"), ("新车上市了", "财经")])
    cars, finance = make_label(project, "汽车"), make_label(project, "财经")
    labels.change_label(finance, None, "财经", "", cars.pk)
    assert open_conflicts(project.first_field)
    admin_client.post(reverse("label-merge", args=[project.slug, cars.pk]), {"target": finance.pk})
    assert tree(project) == [("体育", 0, 1), ("财经", 0, 3)]
    assert not open_conflicts(project.first_field)
    with pytest.raises(UserError, match="another label"):
        merging.merge_label(finance, None, cars.pk)


def test_answers_follow_renames_and_merges_and_skip_retired_labels(project, admin_client):
    make_version(project)

    def answers():
        model = answerer(project.first_field)
        return [one["labels"][0] for one in model.results(model.answer([t for t, _ in news(3)]))]

    sport, finance, cars = (make_label(project, name) for name in answers())
    labels.change_label(sport, None, "Sport", "", None)
    merging.merge_label(cars, None, finance.pk)
    assert answers() == ["Sport", "财经", "财经"]
    url = reverse("label-retire", args=[project.slug, finance.pk])
    admin_client.post(url)
    assert answers() == ["Sport"] * 3
    admin_client.post(url, {"bring_back": ""})
    assert answers() == ["Sport", "财经", "财经"]


def test_counts_leave_out_hidden_documents(project, admin_client, django_assert_max_num_queries):
    documents = make_documents(project, [(f"稿件{n}", f"标签{n % 30}") for n in range(60)])
    deletion = record(project, None, Event.Kind.DOCUMENTS, "Deleted")
    Document.objects.filter(pk=documents[0].pk).update(deleted_in=deletion)
    hidden = make_documents(project, [("未完成", "标签1")])[0].dataset
    project.datasets.filter(pk=hidden.pk).update(state="importing")
    assert tree(project)[:2] == [("标签0", 0, 1), ("标签1", 0, 2)]
    with django_assert_max_num_queries(15):
        admin_client.get(reverse("labels", args=[project.slug]))


def test_iptc_topics_keep_their_codes_and_can_be_deepened(project, admin_client):
    sport = make_label(project, "体育")
    for depth in (1, 2):
        with shared_path("files/iptc_media_topics_2023.xlsx").open("rb") as file:
            fields = {"file": file, "language": "zh-Hans", "depth": depth}
            admin_client.post(reverse("labels-iptc", args=[project.slug]), fields)
        assert project.first_field.labels.filter(parent=None).count() == 17
    sport.refresh_from_db()
    assert sport.code == "medtop:15000000"
    assert sport.description
    assert sport.children.count() > 5
