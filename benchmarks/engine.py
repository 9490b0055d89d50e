"""The `auto` recipe beside its peers: accuracy, confidence, speed and size.

    python -m benchmarks.engine [accuracy] [untuned] [confidence] [speed] [labels] [growth]

With no section named it runs all.
Every model is fitted on a corpus's training file and scored on its test file.
Times are CPU seconds over all threads, from raw text.
"""

import io
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness.corpora import CORPORA, MULTI_LABEL, Part, read_corpus, read_rows, score
from classifier.ml import TextClassifier, warm_up
from classifier.ml.evaluation.metrics import calibration_error
from classifier.ml.inputs import label_sets, truth_table

UNTUNED = {"toutiao_keywords": "keywords", "kpcrowd_news": "keywords", "sib200_en": "corpora"}
MIXED_HEADLINES = "29,000 headlines, 18 labels"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print("\n| " + " | ".join(header) + " |\n|---" + "|--:" * (len(header) - 1) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least of the runs' times, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def percent_right(model: Any, corpus: str) -> float:
    texts, labels = read_corpus(corpus, "test")
    return 100 * score(model.predict(texts), labels)


@cache
def fitted(corpus: str, recipe: str = "auto") -> TextClassifier:
    return TextClassifier(recipe).fit(*read_corpus(corpus, "train"))


def accuracy() -> None:
    from benchmarks.harness.peers import PEERS

    def rows() -> Iterable[list[str]]:
        leads = []
        for corpus in CORPORA:
            peers = {
                name: percent_right(make().fit(*read_corpus(corpus, "train")), corpus)
                for name, make in PEERS.items()
                if corpus not in MULTI_LABEL or "NB" not in name
            }
            ours = [percent_right(fitted(corpus, recipe), corpus) for recipe in ("linear", "auto")]
            leads.append(ours[-1] - max(peers.values()))
            cells = [f"{peers[name]:.2f}" if name in peers else "" for name in PEERS]
            yield [corpus, *cells, *(f"{figure:.2f}" for figure in ours), f"{leads[-1]:+.2f}"]
        yield ["Mean", *[""] * (len(PEERS) + 2), f"{statistics.mean(leads):+.2f}"]

    print_table(["Corpus", *PEERS, "`linear`", "`auto`", "Lead over the best peer"], rows())
    simplified, traditional = (
        percent_right(fitted("sib200_zh_hans"), f"sib200_zh_{script}")
        for script in ("hans", "hant")
    )
    print(f"\nFitted on sib200_zh_hans: {simplified:.2f}, and {traditional:.2f} on sib200_zh_hant.")


def untuned() -> None:
    """Corpora that no setting was chosen on. They are small, so five folds of all their texts."""
    from benchmarks.harness.peers import PEERS

    def cross_validated(make: Callable[[], Any], rows: list[dict[str, Any]]) -> float:
        predicted, wanted = [], []
        for fold in range(5):
            taught = [row for number, row in enumerate(rows) if number % 5 != fold]
            model = make().fit([row["text"] for row in taught], [row["label"] for row in taught])
            predicted += list(model.predict([row["text"] for row in rows[fold::5]]))
            wanted += [row["label"] for row in rows[fold::5]]
        return 100 * score(predicted, wanted)

    def row(corpus: str, shelf: str) -> list[str]:
        rows = read_rows(corpus, "train", shelf) + read_rows(corpus, "test", shelf)
        *peers, ours = (cross_validated(make, rows) for make in (*PEERS.values(), TextClassifier))
        return [
            corpus,
            *(f"{figure:.2f}" for figure in (*peers, ours)),
            f"{ours - max(peers):+.2f}",
        ]

    header = ["Corpus", *PEERS, "`auto`", "Lead over the best peer"]
    print_table(header, map(row, UNTUNED, UNTUNED.values()))


def confidence() -> None:
    def row(corpus: str) -> list[str]:
        model, (texts, labels) = fitted(corpus), read_corpus(corpus, "test")
        truth = truth_table(*label_sets(labels, len(texts)), model.classes_.tolist())
        answers = model.answer(texts)
        right = (answers.chosen == truth).all(1)
        error = calibration_error(answers.confidence, right)
        shares = [right.mean(), answers.confidence.mean(), (answers.doubts != "").mean()]
        return [corpus, f"{len(texts):,}", *(f"{share:.1%}" for share in shares), f"{error:.4f}"]

    header = ["Corpus", "Test texts", "Right", "Mean confidence", "Doubted", "Calibration error"]
    print_table(header, map(row, CORPORA))


def speed() -> None:
    from benchmarks.harness.peers import FastText

    def rows() -> Iterable[list[str]]:
        ratios = []
        for corpus in (*CORPORA, MIXED_HEADLINES):
            train = read_corpus(corpus, "train") if corpus in CORPORA else mixed_headlines()
            texts = read_corpus(corpus, "test").texts if corpus in CORPORA else train.texts[::10]
            fits, predicts = [], []
            for model in (FastText(), TextClassifier()):
                fits.append(cpu_seconds(partial(model.fit, *train))[0])
                predicts.append(cpu_seconds(partial(model.predict, texts), 3)[0] * 1000)
            ratios.append((fits[0] / fits[1], predicts[0] / predicts[1]))
            yield [
                corpus,
                *(f"{seconds:.2f}" for seconds in fits),
                f"{ratios[-1][0]:.1f}×",
                *(f"{milliseconds:.1f}" for milliseconds in predicts),
                f"{ratios[-1][1]:.1f}×",
            ]
        fit, predict = map(statistics.geometric_mean, zip(*ratios, strict=True))
        yield ["Geometric mean", "", "", f"{fit:.1f}×", "", "", f"{predict:.1f}×"]

    fit, predict = ["fastText fit, s", "`auto` fit, s"], ["fastText predict, ms", "`auto`, ms"]
    print_table(["Corpus", *fit, "Faster", *predict, "Faster"], rows())


def mixed_headlines() -> Part:
    """All of `thucnews_titles`, and the starts of `duee_events` texts by their kind of event."""
    rows = read_rows("thucnews_titles", "train") + read_rows("thucnews_titles", "test")
    events = [
        (row["text"][:22], row["labels"][0].split("-")[0])
        for row in read_rows("duee_events", "train")
    ]
    kinds = dict(Counter(kind for _, kind in events).most_common(8))
    pairs = [(row["text"], row["label"]) for row in rows] + [e for e in events if e[1] in kinds]
    return Part(*map(list, zip(*pairs[:29_000], strict=True)))


def labels() -> None:
    """The 1,000 commonest keywords of `toutiao_keywords` as labels, several to a headline."""
    from benchmarks.harness.peers import Omikuji

    parts = [read_rows("toutiao_keywords", part, "keywords") for part in ("train", "test")]
    counts = Counter(word for row in parts[0] for word in dict.fromkeys(row["keywords"]))
    kept = dict(counts.most_common(1000)).keys()

    def labelled(rows: list[dict[str, Any]]) -> Part:
        rows = [row for row in rows if kept & row["keywords"]]
        return Part([row["text"] for row in rows], [sorted(kept & row["keywords"]) for row in rows])

    def row(name: str, model: Any) -> list[str]:
        fit = cpu_seconds(partial(model.fit, *train), 3)[0]
        predict, predicted = cpu_seconds(partial(model.predict, test.texts), 3)
        right = [given[0] in wanted for given, wanted in zip(predicted, test.labels, strict=True)]
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder) / "model")
            size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
        figures = f"{fit:.2f}", f"{predict * 1000:.0f}", f"{size / 1e6:.1f}"
        return [name, f"{100 * statistics.mean(right):.1f}", *figures]

    train, test = map(labelled, parts)
    header = ["Model", "First answer right", "Fit, s", "Predict, ms", "File, MB"]
    print_table(header, [row("Omikuji", Omikuji()), row("`auto`", TextClassifier())])
    print(f"\n{len(train.texts):,} headlines to learn from, and {len(test.texts):,} to test on.")


def many_headlines(count: int) -> tuple[list[str], list[str]]:
    """Headlines spliced from thirds of real ones of the same label, so that few are alike."""
    texts, labels = read_corpus("thucnews_titles", "train")
    members = {label: np.flatnonzero(np.array(labels) == label) for label in set(labels)}
    random = np.random.default_rng(0)
    wanted = [labels[row] for row in random.integers(len(labels), size=count)]
    spliced = []
    for label, draws in zip(wanted, random.random((count, 3)), strict=True):
        first, second, third = members[label][(draws * len(members[label])).astype(int)]
        spliced.append(texts[first][:7] + texts[second][7:13] + texts[third][13:])
    return spliced, wanted


def measure_size(name: str, read: Callable[[], Any], share: int = 1) -> list[str]:
    import resource  # not on Windows

    texts, labels = (column[::share] for column in read())
    warm_up()
    seconds, model = cpu_seconds(lambda: TextClassifier().fit(texts, labels))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    model.save(file := io.BytesIO())
    load, model = cpu_seconds(lambda: TextClassifier.load(file), 3)
    one = cpu_seconds(lambda: [model.answer([text]) for text in texts[:1000]])[0]
    sizes = [f"{size / 1e6:,.0f}" for size in (peak, len(file.getvalue()))]
    return [name, f"{len(texts):,}", f"{seconds:.2f}", *sizes, f"{load * 1000:.0f}", f"{one:.2f}"]


def growth() -> None:
    cases = [("sogou_news", partial(read_corpus, "sogou_news", "train"), n) for n in (10, 1)]
    cases += [("Spliced headlines", partial(many_headlines, 10**n), 1) for n in (4, 5, 6)]
    header = ["Corpus", "Texts", "Fit, s", "Peak, MB", "File, MB", "Load, ms", "One answer, ms"]
    # Each in a new process, so that its peak memory is its own.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        print_table(header, pool.map(measure_size, *zip(*cases, strict=True)))


SECTIONS = {
    section.__name__: section for section in (accuracy, untuned, confidence, speed, labels, growth)
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(__doc__)
    warm_up()
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
