import io

import numpy as np
import pytest

from classifier.errors import UserError
from classifier.ml import TextClassifier
from classifier.ml.hierarchy import Hierarchy

WORDS = {"football": "goal striker", "tennis": "racket serve", "banks": "loan deposit"}
PARENTS = {"football": "ball games", "tennis": "ball games", "ball games": "sport", "golf": "x"}
CLEAR, UNCLEAR = "match coach league goal striker", "match coach league today said"


def sports(several=False):
    """Half of the sport texts have no word that tells their label."""
    labels = list(WORDS) * 60
    texts = [
        f"{'rate market shares' if label == 'banks' else 'match coach league'} today said "
        + (WORDS[label] if number % 2 else "")
        for number, label in enumerate(labels)
    ]
    return texts, [[label] for label in labels] if several else labels


@pytest.mark.parametrize("recipe", ["auto", "linear"])
@pytest.mark.parametrize("several", [False, True])
def test_a_parent_with_no_tags_answers_for_children_that_are_unclear(recipe, several):
    TextClassifier(recipe).fit(*sports(several), parents=PARENTS).save(file := io.BytesIO())
    model = TextClassifier.load(file)
    assert model.classes_.tolist() == ["ball games", "banks", "football", "sport", "tennis"]
    texts = [CLEAR, UNCLEAR, "rate market shares today said"]
    assert np.ravel(model.predict(texts)).tolist() == ["football", "ball games", "banks"]
    broad, exact = model.answer([UNCLEAR]), model.answer([UNCLEAR], broaden=False)
    assert broad.doubts[0] == "broad" and broad.confidence[0] > 0.7
    assert set(model.classes_[exact.chosen[0]]) <= {"football", "tennis"}
    assert model.explain(CLEAR, "sport") == model.explain(CLEAR, "football")


def test_merged_children_are_clear_and_a_dropped_parent_is_skipped():
    model = TextClassifier().fit(*sports(), parents=PARENTS)
    merged = model.answer([UNCLEAR], targets=[0, 1, 2, 3, 2])
    assert (merged.chosen[0].argmax(), merged.doubts[0]) == (2, "")
    assert model.answer([UNCLEAR], targets=[-1, 0, 1, 2, 3]).chosen[0].argmax() == 2


def test_no_merge_makes_a_loop():
    random = np.random.default_rng(0)
    for _ in range(200):
        tree = Hierarchy(np.array([random.integers(-1, label) for label in range(8)]))
        targets = random.integers(-1, 5, 8).tolist()
        assert len(tree.merged(targets).parents) == max(targets) + 1


def test_a_loop_of_parents_is_refused():
    with pytest.raises(UserError, match="under itself"):
        TextClassifier().fit(*sports(), parents={"tennis": "sport", "sport": "tennis"})
