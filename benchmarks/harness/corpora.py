"""The real corpora, which are not part of the repository. NBWEB_SHARED names their folder."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

SINGLE_LABEL = (
    "sogou_news",
    "thucnews_titles",
    "chinanews_2020",
    "sib200_zh_hans",
    "chnsenticorp_hotel",
    "ag_news_7600",
    "huffpost_10k",
    "movie_reviews",
)
MULTI_LABEL = ("duee_events", "reuters")
CORPORA = SINGLE_LABEL + MULTI_LABEL


class Part(NamedTuple):
    texts: list[str]  # as a model sees them: the title, a line break and the text
    labels: list[Any]  # a label each, or a list of labels each


def corpus_path(name: str, part: str, shelf: str = "corpora") -> Path:
    """The file of a corpus's `train` or `test` part."""
    if not (folder := os.environ.get("NBWEB_SHARED")):
        sys.exit("Set NBWEB_SHARED to the folder that holds corpora/NAME/train.jsonl.")
    return Path(folder) / shelf / name / f"{part}.jsonl"


def read_rows(name: str, part: str, shelf: str = "corpora") -> list[dict[str, Any]]:
    with corpus_path(name, part, shelf).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_corpus(name: str, part: str) -> Part:
    rows = read_rows(name, part)
    return Part(
        [f"{row.get('title', '')}\n{row['text']}" for row in rows],
        [row.get("labels", row.get("label")) for row in rows],
    )


def score(predicted: Any, labels: list[Any]) -> float:
    """Accuracy, or micro-F1 where documents have several labels."""
    pairs = list(zip(predicted, labels, strict=True))
    if not isinstance(labels[0], list):
        return sum(given == wanted for given, wanted in pairs) / len(pairs)
    right = sum(len(set(given) & set(wanted)) for given, wanted in pairs)
    return 2 * right / sum(len(set(given)) + len(set(wanted)) for given, wanted in pairs)
