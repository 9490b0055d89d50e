"""How often sure answers are right on each test file, and how much of it they cover."""

import argparse

from benchmarks.corpora import CORPORA, read_corpus
from classifier.ml import TextClassifier, inputs
from classifier.ml.reprints import reprint_groups
from classifier.ml.thresholds import Sample, find_threshold

TARGET = 0.95


def measure(name: str, recipe: str) -> str:
    train, test = read_corpus(name, "train"), read_corpus(name, "test")
    groups = reprint_groups(train.texts)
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
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--recipe", default="auto")
    options = parser.parse_args()
    print("| Corpus | Test documents | Sure, as expected | Sure | Right among the sure |")
    print("|---|--:|--:|--:|--:|")
    for name in options.corpora:
        print(measure(name, options.recipe), flush=True)


if __name__ == "__main__":
    main()
