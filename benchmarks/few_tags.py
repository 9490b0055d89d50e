"""What names and untagged documents are worth.

`python -m benchmarks.few_tags [goal|curve|sizes|speed|queue|none]`.

Tags are drawn at random from a training file, and the rest of it is untagged. Scores are on the
test file, whose texts are never among the untagged.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from benchmarks.harness.corpora import CORPORA, Part, read_corpus, score
from benchmarks.harness.peers import PEERS, FastText
from classifier.ml import TextClassifier
from classifier.ml.active_learning import order_untagged

QUEUE_TAGS, ROUND = 500, 50
GOAL_CORPORA = ("thucnews_titles", "ag_news_7600", "huffpost_10k", "sogou_news")
TOPICAL_CORPORA = (*GOAL_CORPORA, "sib200_zh_hans", "sib200_zh_hant", "sib200_en", "chinanews_2020")
DRAWS = 5
# The topics of a field that takes several labels. Any other label counts as none.
SOME_LABELS = {
    "thucnews_titles": ["体育", "教育", "房产", "游戏"],
    "ag_news_7600": ["Sports", "Business", "Sci/Tech"],
    "huffpost_10k": ["CRIME", "ENVIRONMENT", "FOOD & DRINK", "QUEER VOICES", "SPORTS"],
    "sogou_news": ["军事", "健康", "旅游"],
    "reuters": ["coffee", "crude", "gold", "grain", "ship", "sugar", "trade"],
}


class Trial:
    """A corpus, and scores that are means over the draws."""

    def __init__(self, name: str, draws: int = DRAWS) -> None:
        train, self.test = read_corpus(name, "train"), read_corpus(name, "test")
        test_texts = set(self.test.texts)
        self.train = subset(train, (i for i, t in enumerate(train.texts) if t not in test_texts))
        size = len(self.train.texts)
        self.orders = [np.random.default_rng(seed).permutation(size) for seed in range(draws)]

    def fit(self, tagged: Iterable[int], untagged: Iterable[int]) -> TextClassifier:
        texts = subset(self.train, untagged).texts
        return TextClassifier().fit(*subset(self.train, tagged), untagged=texts)

    def with_names(self, tags: int) -> float:
        """As in the app, where the labels are known before any has a tag."""
        names = dict.fromkeys(self.train.labels, "")

        def fit(order: Any) -> TextClassifier:
            untagged = subset(self.train, order[tags:]).texts
            return TextClassifier().fit(*subset(self.train, order[:tags]), untagged, names)

        return self.mean(fit) if tags else self.score(fit(self.orders[0]))

    def score(self, model: Any) -> float:
        return 100 * score(model.predict(self.test.texts), self.test.labels)

    def with_untagged(self, tags: int) -> float:
        return self.mean(lambda order: self.fit(order[:tags], order[tags:]))

    def tags_alone(self, new_model: Callable[[], Any], tags: int) -> float:
        return self.mean(lambda order: new_model().fit(*subset(self.train, order[:tags])))

    def best_peer(self, tags: int, kind: str = "") -> float:
        return max(self.tags_alone(peer, tags) for name, peer in PEERS.items() if kind in name)

    def mean(self, fit: Callable[[Any], Any]) -> float:
        return float(np.mean([self.score(fit(order)) for order in self.orders]))


def subset(part: Part, rows: Iterable[int]) -> Part:
    listed = list(rows)
    return Part([part.texts[row] for row in listed], [part.labels[row] for row in listed])


def print_table(header: list[str], rows: Iterable[tuple[str, list[float]]], form: str) -> None:
    """Each row as soon as it is ready, and then their mean."""
    print("| Corpus |", " | ".join(header), "|\n|---|" + "--:|" * len(header))
    seen = []
    for name, figures in rows:
        seen.append(figures)
        print(f"| {name} |", " | ".join(format(x, form) for x in figures), "|", flush=True)
    print("| **Mean** |", " | ".join(format(x, form) for x in np.mean(seen, 0)), "|")


def curve() -> None:
    counts = (0, 20, 70, 300)
    trials = ((name, Trial(name, draws=3)) for name in TOPICAL_CORPORA)
    rows = ((name, [trial.with_names(count) for count in counts]) for name, trial in trials)
    print_table([f"{count} tags" for count in counts], rows, ".1f")


def goal() -> None:
    def figures(trial: Trial) -> list[float]:
        alone = trial.tags_alone(TextClassifier, 70)
        ours = [alone, trial.with_names(0), trial.with_untagged(70)]
        return [trial.best_peer(70), *ours, trial.best_peer(700)]

    header = ["Best peer, 70", "`auto`, 70", "No tags", "70 + untagged", "Best peer, 700"]
    print_table(header, ((name, figures(Trial(name))) for name in GOAL_CORPORA), ".1f")


def sizes() -> None:
    """Points gained from the untagged texts. No size takes more than 70% of the file."""
    counts = (70, 300, 1000, 5000)

    def gains(trial: Trial) -> Iterator[float]:
        for count in counts:
            tags = min(count, int(0.7 * len(trial.train.texts)))
            yield trial.with_untagged(tags) - trial.tags_alone(TextClassifier, tags)

    rows = ((name, list(gains(Trial(name, draws=3)))) for name in CORPORA)
    print_table([f"{count:,} tags" for count in counts], rows, "+.1f")


def speed() -> None:
    """CPU seconds of one fit."""

    def seconds(fit: Callable[..., object], *arguments: Any) -> float:
        start = time.process_time()
        fit(*arguments)
        return time.process_time() - start

    def figures(trial: Trial) -> list[float]:
        order = trial.orders[0]
        trial.fit(order[:70], order[70:200])  # loads the compiled code
        ours = [seconds(trial.fit, order[:tags], order[tags:]) for tags in (70, len(order) // 2)]
        return [*ours, seconds(FastText().fit, *trial.train)]

    header = ["70 tagged", "Half tagged", "fastText, all tagged"]
    print_table(header, ((name, figures(Trial(name))) for name in CORPORA), ".2f")


def tag_from_queue(trial: Trial, order: np.ndarray) -> TextClassifier:
    """`order` is a shuffle of the training rows, so its head is a random draw."""
    tagged: list[int] = []
    untagged, model = order.tolist(), None
    while len(tagged) < QUEUE_TAGS:
        blind, untagged = untagged[: ROUND // 10], untagged[ROUND // 10 :]
        texts = subset(trial.train, untagged).texts
        answers = model.answer(texts) if model else None
        queue = order_untagged(texts, answers, ROUND - len(blind), seed=len(tagged))
        tagged += [*blind, *(untagged[place] for place in queue)]
        untagged = np.delete(untagged, queue).tolist()
        model = trial.fit(tagged, untagged)
    assert model
    return model


def queue() -> None:
    """A simulated desk that starts with no tags.

    Each round, an editor who knows the training file's labels tags the head of the queue and a
    blind tenth drawn at random, and then the model is trained again.
    """

    def figures(trial: Trial) -> list[float]:
        queued = trial.mean(lambda order: tag_from_queue(trial, order))
        return [queued, trial.with_untagged(QUEUE_TAGS), trial.best_peer(3 * QUEUE_TAGS, "SVM")]

    header = ["`auto`, 500 from the queue", "`auto`, 500 at random", "Best SVM, 1,500 at random"]
    print_table(header, ((name, figures(Trial(name))) for name in GOAL_CORPORA), ".1f")


def suggested_topics(trial: Trial, topics: list[str], tags: int) -> list[float]:
    """Precision and recall of the suggested labels, over all the draws."""

    def topics_of(part: Part) -> list[list[str]]:
        sets = ([own] if isinstance(own, str) else own for own in part.labels)
        return [[label for label in own if label in topics] for own in sets]

    right = given = wanted = 0
    for order in trial.orders[: None if tags else 1]:
        tagged, untagged = subset(trial.train, order[:tags]), subset(trial.train, order[tags:])
        names = dict.fromkeys(topics, "")
        model = TextClassifier().fit(
            tagged.texts, topics_of(tagged), untagged.texts, names, multi_label=True
        )
        for said, true in zip(model.predict(trial.test.texts), topics_of(trial.test), strict=True):
            right += len(set(said) & set(true))
            given, wanted = given + len(said), wanted + len(true)
    return [100 * right / max(given, 1), 100 * right / wanted]


def none() -> None:
    """A field that takes several labels, starting from names, where many texts have none."""
    counts = (0, 30, 300)

    def figures(name: str, topics: list[str]) -> list[float]:
        trial = Trial(name, draws=3)
        return [x for count in counts for x in suggested_topics(trial, topics, count)]

    header = [f"{figure}, {count}" for count in counts for figure in ("Precision", "Recall")]
    print_table(header, ((name, figures(name, own)) for name, own in SOME_LABELS.items()), ".0f")


if __name__ == "__main__":
    tables = {table.__name__: table for table in (goal, curve, sizes, speed, queue, none)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="goal", choices=tables)
    tables[parser.parse_args().table]()
