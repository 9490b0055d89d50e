"""A simulated desk: `python -m benchmarks.queue`.

It starts with no tags. Each round, an editor who knows the training file's labels tags the head
of the queue and a blind tenth drawn at random, and then the model is trained again.
"""

import numpy as np

from benchmarks.few_tags import GOAL_CORPORA, Trial, print_table, subset
from classifier.ml import TextClassifier
from classifier.ml.active_learning import order_untagged

TAGS = 500
ROUND = 50


def tag_from_queue(trial: Trial, order: np.ndarray) -> TextClassifier:
    """`order` is a shuffle of the training rows, so its head is a random draw."""
    tagged: list[int] = []
    untagged, model = order.tolist(), None
    while len(tagged) < TAGS:
        blind, untagged = untagged[: ROUND // 10], untagged[ROUND // 10 :]
        texts = subset(trial.train, untagged).texts
        answers = model.answer(texts) if model else None
        queue = order_untagged(texts, answers, ROUND - len(blind), seed=len(tagged))
        tagged += [*blind, *(untagged[place] for place in queue)]
        untagged = np.delete(untagged, queue).tolist()
        model = trial.fit(tagged, untagged)
    assert model
    return model


def figures(trial: Trial) -> list[float]:
    queued = trial.mean(lambda order: tag_from_queue(trial, order))
    return [queued, trial.with_untagged(TAGS), trial.best_peer(3 * TAGS, "SVM")]


if __name__ == "__main__":
    header = ["`auto`, 500 from the queue", "`auto`, 500 at random", "Best SVM, 1,500 at random"]
    print_table(header, ((name, figures(Trial(name))) for name in GOAL_CORPORA), ".1f")
