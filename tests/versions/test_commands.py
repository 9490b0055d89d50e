import json

from classifier.ml import TextClassifier
from tests.support.factories import make_documents
from tests.support.processes import nbweb, nbweb_json
from tests.support.stories import stories


def test_train_then_evaluate_scores_as_the_library_does(project, tmp_path):
    rows = stories(100)
    # Short texts with few telling words, so that the score is far from perfect.
    tests = [(text[-9:-2], label) for text, label in stories(200, seed=1)[:99]]
    tests += [(text[-3:], label) for text, label in stories(60, seed=2)]
    make_documents(project, rows)
    path = tmp_path / "test.jsonl"
    path.write_text("\n".join(json.dumps({"text": text, "label": label}) for text, label in tests))
    assert "no live version" in nbweb("evaluate", project.slug, path).stderr

    (trained,) = nbweb_json("train", project.slug, "--holdout", 0.3, "--seed", 0)
    assert (trained["version"], trained["live"]) == (1, True)
    assert trained["accuracy"] == project.first_field.versions.get().evaluation.accuracy

    (scored,) = nbweb_json("evaluate", project.slug, path, "--model", 1)
    model = TextClassifier().fit([f"\n{text}" for text, _ in rows], [label for _, label in rows])
    texts, labels = zip(*tests, strict=True)
    assert scored["accuracy"] == model.score([f"\n{text}" for text in texts], labels) < 0.95
    assert sum(map(sum, scored["confusion"])) == len(tests)
