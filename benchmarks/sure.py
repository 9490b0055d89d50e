"""How often sure answers are right on each test file, and how often far-off texts are sure."""

import argparse

from benchmarks.harness.corpora import CORPORA, read_corpus
from classifier.ml import TextClassifier, inputs
from classifier.ml.confidence.thresholds import Sample, find_threshold
from classifier.ml.text.near_duplicates import near_duplicate_groups

TARGET = 0.95
HOTELS, FILMS = "chnsenticorp_hotel", "movie_reviews"
# For each model: another kind of text in its own language, and texts in another language.
FAR_OFF = {
    "sogou_news": (HOTELS, "ag_news_7600"),
    "thucnews_titles": (HOTELS, "huffpost_10k"),
    "chinanews_2020": (HOTELS, "ag_news_7600"),
    "sib200_zh_hans": (HOTELS, "sib200_en"),
    HOTELS: ("chinanews_2020", FILMS),
    "ag_news_7600": (FILMS, "thucnews_titles"),
    "huffpost_10k": (FILMS, "thucnews_titles"),
    FILMS: ("reuters", HOTELS),
    "duee_events": (HOTELS, "ag_news_7600"),
    "reuters": (FILMS, "chinanews_2020"),
}


def measure(name: str, recipe: str) -> str:
    train, test = read_corpus(name, "train"), read_corpus(name, "test")
    groups = near_duplicate_groups(train.texts)
    model = TextClassifier(recipe).fit(*train, groups=groups)
    truth, test_truth = (
        inputs.truth_table(*inputs.label_sets(labels, len(labels)), model.classes_.tolist())
        for labels in (train.labels, test.labels)
    )
    expected = Sample.of_answers(model.out_of_fold(*train, groups), truth)
    threshold = find_threshold(expected, TARGET)
    found = Sample.of_answers(model.answer(test.texts), test_truth)
    sure, right = found.above(threshold)
    cells = [
        name,
        f"{len(test.texts):,}",
        f"{expected.above(threshold)[0] / len(truth):.1%}",
        f"{sure / len(test_truth):.1%}",
        f"{right / sure:.1%}" if sure else "none is sure",
        *(f"{share_sure(model, threshold, other):.1%} of {other}" for other in FAR_OFF[name]),
    ]
    return f"| {' | '.join(cells)} |"


def share_sure(model: TextClassifier, threshold: float | None, corpus: str) -> float:
    if threshold is None:
        return 0.0
    answers = model.answer(read_corpus(corpus, "test").texts)
    return float(((answers.confidence >= threshold) & (answers.doubts == "")).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--recipe", default="auto")
    options = parser.parse_args()
    print(
        "| Corpus | Test documents | Sure, as expected | Sure | Right among the sure "
        "| Sure, of another kind | Sure, in another language |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in options.corpora:
        print(measure(name, options.recipe), flush=True)


if __name__ == "__main__":
    main()
