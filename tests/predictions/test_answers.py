import pytest

from classifier.models import Label, Threshold
from classifier.predictions.answers import answerer
from tests.support.factories import TOPICS, make_label, make_version


def answer(project, text):
    live = answerer(project.first_field)
    return live.results(live.answer([text]))[0]


def test_answers_follow_renames_merges_and_retirements(project):
    make_version(project)
    sport = TOPICS["体育"]
    assert answer(project, sport)["labels"] == ["体育"]
    Label.objects.filter(name="体育").update(name="运动")
    assert answer(project, sport)["labels"] == ["运动"]
    Label.objects.filter(name="运动").update(merged_into=make_label(project, "文体"))
    assert answer(project, sport)["labels"] == ["文体"]
    Label.objects.filter(name="文体").update(retired=True)
    assert answer(project, sport)["labels"] in (["财经"], ["汽车"])


@pytest.mark.parametrize(("threshold", "sure"), [(None, False), (0.4, True), (1.1, False)])
def test_an_answer_is_sure_from_the_threshold_on(project, threshold, sure):
    Threshold.objects.create(version=make_version(project), confidence=threshold)
    assert answer(project, TOPICS["体育"].replace(" ", "，"))["sure"] is sure
    assert answer(project, "") == {"labels": [], "confidence": 0, "sure": False, "doubt": "empty"}
