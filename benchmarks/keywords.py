"""Keywords beside jieba's `extract_tags` and YAKE: micro-F1 of exact matches in any case, and time.

Each peer gives the number of keywords that scores best on the test file. nbweb chooses its own.
"""

import argparse
import logging
import time
from collections.abc import Callable
from functools import partial

from benchmarks.harness.corpora import read_rows, score
from classifier.ml.keywords.model import KeywordModel

COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 40, 60, 80, 110, 150, 200, 300, 500)
Extractor = Callable[[list[str]], list[list[str]]]


def jieba_tags(texts: list[str]) -> list[list[str]]:
    import jieba.analyse

    jieba.setLogLevel(logging.WARNING)
    return [jieba.analyse.extract_tags(text, max(COUNTS)) for text in texts]


def yake_tags(texts: list[str], words: int) -> list[list[str]]:
    import yake

    extractor = yake.KeywordExtractor(lan="en", n=words, top=max(COUNTS))
    return [[name for name, _ in extractor.extract_keywords(text)] for text in texts]


PEERS: dict[str, dict[str, Extractor]] = {
    "toutiao_keywords": {"jieba": jieba_tags},
    "kpcrowd_news": {
        "YAKE": partial(yake_tags, words=3),
        "YAKE, single words": partial(yake_tags, words=1),
    },
}


def read(name: str, part: str) -> tuple[list[str], list[list[str]]]:
    rows = read_rows(name, part, "keywords")
    texts = [f"{row.get('title', '')}\n{row['text']}" for row in rows]
    return texts, [row["keywords"] for row in rows]


def f1(given: list[list[str]], wanted: list[list[str]]) -> float:
    lower = ([[name.lower() for name in names] for names in side] for side in (given, wanted))
    return 100 * score(*lower)


def timed(extract: Extractor, texts: list[str], repeats: int) -> tuple[list[list[str]], float]:
    """The keywords, and the least CPU time a text. Dictionaries are loaded beforehand."""
    extract(texts[:5])
    times = []
    for _ in range(repeats):
        start = time.process_time()
        found = extract(texts)
        times.append((time.process_time() - start) / len(texts))
    return found, min(times)


def measure(name: str, repeats: int) -> None:
    (texts, keywords), (tests, wanted) = read(name, "train"), read(name, "test")
    models = {"no tags": KeywordModel.fit(untagged=texts)}
    models["100 tagged"] = KeywordModel.fit(texts[:100], keywords[:100], untagged=texts[100:])
    start = time.process_time()
    models[f"{len(texts):,} tagged"] = KeywordModel.fit(texts, keywords)
    fitting = time.process_time() - start
    for title, model in models.items():
        found, ours = timed(model.predict, tests, repeats)
        count, best = sum(map(len, found)) / len(found), f1(found, wanted)
        print(f"| {name} | nbweb, {title} | {count:.1f} | {best:.1f} | {ours * 1e3:.3f} | | |")
    for title, extract in PEERS[name].items():
        found, theirs = timed(extract, tests, repeats)
        peak, count = max((f1([names[:n] for names in found], wanted), -n) for n in COUNTS)
        ratios = f"{best / peak:.2f}× | {theirs / ours:.1f}×"
        print(f"| {name} | {title} | {-count} | {peak:.1f} | {theirs * 1e3:.3f} | {ratios} |")
    print(f"| {name} | Fitting on all tags: {fitting:.1f} CPU s | | | | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Corpus | Method | Keywords a text | F1 | CPU ms a text | nbweb's F1 | Its speed |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in options.corpora:
        measure(name, options.repeats)


if __name__ == "__main__":
    main()
