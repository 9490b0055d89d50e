"""The `semantic` recipe beside `auto` and a fine-tuned BERT.

    python -m benchmarks.language_model peer PYTHON [--steps N] [--tags N] [--corpora NAME ...]
    python -m benchmarks.language_model gains [--tags N] [--corpora NAME ...]

PYTHON belongs to an environment with torch and transformers. With --steps, the peer stops early:
its training time is scaled up from those steps, and it has no accuracy. With --tags, `gains` gives
the rest of the training file as untagged texts. Times are CPU seconds, from raw text, with the
model loaded and no vector cached. It downloads the models.
"""

import argparse
import json
import random
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.engine import cpu_seconds, print_table
from benchmarks.harness.corpora import Part, read_corpus, score
from classifier.ml import TextClassifier, embeddings, warm_up

PEERS = {
    "zh": {"model": "google-bert/bert-base-chinese", "tokens": 48},
    "en": {"model": "google-bert/bert-base-uncased", "tokens": 64},
}


def shuffled(corpus: str, part: str) -> Part:
    rows = list(zip(*read_corpus(corpus, part), strict=True))
    random.Random(0).shuffle(rows)
    return Part(*map(list, zip(*rows, strict=True)))


def measure(recipe: str, test: Part, *training: Any) -> dict[str, float]:
    seconds, model = cpu_seconds(partial(TextClassifier(recipe).fit, *training))
    answering, given = cpu_seconds(partial(model.predict, test.texts))
    accuracy = score(given, test.labels)
    return {"accuracy": accuracy, "training": seconds, "rate": len(given) / answering}


def beside_peer(options: argparse.Namespace, corpus: str) -> list[str]:
    texts, labels = (column[: options.tags] for column in shuffled(corpus, "train"))
    test = shuffled(corpus, "test")
    embeddings.for_texts(texts).download()
    auto, ours = (measure(recipe, test, texts, labels) for recipe in ("auto", "semantic"))
    task = {"texts": texts, "labels": labels, "tests": list(zip(*test, strict=True))}
    task |= PEERS[embeddings.language_of(texts)] | {"steps": options.steps}
    command = [options.python, "-I", Path(__file__).with_name("harness") / "fine_tune.py"]
    peer = json.loads(subprocess.check_output(command, input=json.dumps(task).encode()))
    return [
        f"{corpus}, {len(texts):,} tags",
        *(f"{100 * f['accuracy']:.2f}" if f["accuracy"] else "" for f in (auto, ours, peer)),
        f"{ours['training']:.0f} / {peer['training']:,.0f}",
        f"{peer['training'] / ours['training']:.0f}×",
        f"{ours['rate']:.0f} / {peer['rate']:.0f}",
        f"{ours['rate'] / peer['rate']:.1f}×",
    ]


def gain(options: argparse.Namespace, corpus: str) -> list[str]:
    texts, labels = shuffled(corpus, "train")
    test = Part(*(column[:1000] for column in shuffled(corpus, "test")))
    tags = len(texts) if options.tags is None else options.tags
    hints = None if tags else dict.fromkeys(labels, "")
    embeddings.for_texts(texts).download()
    training = texts[:tags], labels[:tags], texts[tags:], hints
    auto, ours = (measure(recipe, test, *training) for recipe in ("auto", "semantic"))
    accuracies = (f"{100 * figures['accuracy']:.1f}" for figures in (auto, ours))
    return [corpus, f"{tags:,}", *accuracies, f"{ours['training']:.0f}", f"{ours['rate']:,.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    sections = parser.add_subparsers(required=True)
    peer, gains = sections.add_parser("peer"), sections.add_parser("gains")
    peer.add_argument("python")
    peer.add_argument("--steps", type=int)
    speeds = ["CPU s to train", "Ratio", "Texts per CPU s", "Ratio"]
    peer.set_defaults(row=beside_peer, header=["Corpus", "`auto`", "`semantic`", "BERT", *speeds])
    gains.set_defaults(row=gain, header=["Corpus", "Tags", "`auto`", "`semantic`", *speeds[::2]])
    for section in (peer, gains):
        section.add_argument("--tags", type=int)
        section.add_argument("--corpora", nargs="+", default=["thucnews_titles", "ag_news_7600"])
    options = parser.parse_args()
    warm_up()
    print_table(options.header, map(partial(options.row, options), options.corpora))
