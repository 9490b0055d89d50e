import re
import threading

import pytest
from django.urls import reverse

from classifier.models import Threshold
from classifier.predictions import preloading
from classifier.predictions.answers import answerer
from classifier.predictions.explanations import marked, marked_document
from classifier.views.predictions import classifying
from tests.support.factories import make_documents, make_label, make_version

SPORT = "今天，球队，主场，比赛，教练，球员，进球，银行。"


@pytest.fixture
def ask(project, viewer, client_of):
    client, url = client_of(viewer), reverse("classify", args=[project.slug])
    return lambda text, **more: client.post(url, {"text": text, **more})


def test_marks_are_whole_words_and_add_up_to_the_text(project):
    make_version(project)
    pieces = marked(answerer(project.first_field), SPORT, make_label(project, "体育"))
    assert "".join(piece.text for piece in pieces) == SPORT
    assert {("球队", "for"), ("银行", "against")} <= set(pieces)


def test_a_title_is_marked_apart_from_its_text(project):
    make_version(project)
    (document,) = make_documents(project, [(SPORT, None)], title="联赛冠军")
    title, text = marked_document(
        answerer(project.first_field), document, make_label(project, "体育")
    )
    assert "".join(piece.text for piece in title) == "联赛冠军"
    assert "".join(piece.text for piece in text) == SPORT
    assert {piece.side for piece in title} == {"for"}


def test_the_answer_names_its_version_and_marks_plain_text(project, ask):
    Threshold.objects.create(version=make_version(project), confidence=0.4)
    page = ask(f"<div><p>{SPORT} &lt;b&gt;</p><script>股市 股市</script></div>")
    answer = page.context["answer"]
    assert ([label.name for label in answer.chosen], answer.sure) == (["体育"], True)
    assert "Answered by version 1" in page.text
    assert '<mark class="for">球队</mark>' in page.text
    assert "股市" not in "".join(piece.text for piece in answer.text)
    assert "<script>股市" not in page.text


def test_another_label_or_version_can_be_asked_for(project, ask):
    make_version(project), make_version(project)
    answer = ask(SPORT, version=1, label=make_label(project, "财经").pk).context["answer"]
    assert answer.version.number == 1
    assert ("银行", "for") in answer.text
    assert "no version 7" in ask(SPORT, version=7).text


@pytest.mark.parametrize(
    ("text", "threshold", "reason"),
    [
        ("The match ended in a draw after extra time", 0.0, "another language"),
        ("熊猫竹林瀑布峡谷", 0.0, "too few of the words"),
        (SPORT, None, "no answer is sure"),
        ("球队，比赛，银行，利率，今天", 0.0, "far less to go on"),
        (SPORT, 1.0, "It takes 100.0%"),
    ],
)
def test_not_sure_says_why(project, ask, text, threshold, reason):
    Threshold.objects.create(version=make_version(project), confidence=threshold)
    page = ask(text).text
    assert "Not sure" in page
    assert reason in page


@pytest.mark.parametrize("text", ["", " \n\u3000", "<p>&nbsp;</p>"])
def test_an_empty_text_gets_a_plain_message(project, ask, text):
    make_version(project)
    assert "Paste an article first" in ask(text).text


def test_without_a_version_the_page_says_what_to_do(ask):
    assert "There is no model yet" in ask(SPORT).text


def test_a_request_does_not_wait_for_the_warm_up(project, ask, monkeypatch):
    make_version(project)
    monkeypatch.setattr(preloading, "_warm", threading.Event())
    monkeypatch.setattr(classifying, "PATIENCE_SECONDS", 0)
    assert "starting up" in ask(SPORT).text
    preloading._warm_up()
    assert "Answered by version 1" in ask(SPORT).text


@pytest.mark.parametrize(
    ("text", "doubt", "reason"),
    [("The match ended 23 all", "language", "another language"), (SPORT, "retired", "is retired")],
)
def test_a_doubted_answer_has_a_reason_and_no_figure(
    project, ask, viewer, client_of, text, doubt, reason
):
    Threshold.objects.create(version=make_version(project), confidence=0.0)
    project.first_field.labels.filter(name="体育").update(retired=True)
    (document,) = make_documents(project, [(text, "财经")])
    own_page = client_of(viewer).get(reverse("document-answer", args=[project.slug, document.pk]))
    for page in (ask(text).text.partition('class="answer"')[2], own_page.text):
        assert reason in page and "✓" not in page and not re.search(r"\d%<", page)
    live = answerer(project.first_field)
    (result,) = live.results(live.answer([text]))
    assert (result["sure"], result["doubt"]) == (False, doubt)
