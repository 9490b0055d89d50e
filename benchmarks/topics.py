"""Topics against the true sections: `python -m benchmarks.topics [--peer] [--language-model]`.

Each training file is sorted into as many topics as it has labels, from a random sample of it.
"""

import argparse
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.harness.corpora import read_corpus
from classifier.ml import embeddings
from classifier.ml.topics.model import LEAD, TopicModel

CORPORA = (
    "thucnews_titles",
    "ag_news_7600",
    "sogou_news",
    "chinanews_2020",
    "huffpost_10k",
    "sib200_zh_hans",
    "sib200_en",
)
PEER_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def k_means(vectors: Any, count: int) -> Any:
    return KMeans(count, n_init=3, random_state=0).fit_predict(vectors)


def vectors_by(embedder: embeddings.Embedder, texts: Sequence[str]) -> Any:
    embedder.download()
    return embedder.embed(texts)


def measure(name: str, options: argparse.Namespace) -> dict[str, float]:
    corpus = read_corpus(name, "train")
    rows = np.random.default_rng(0).permutation(len(corpus.texts))[: options.texts]
    texts, labels = [corpus.texts[row][:LEAD] for row in rows], [corpus.labels[row] for row in rows]
    count, start = len(set(labels)), time.process_time()
    found = {"nbweb": TopicModel(texts, count).topic_of}
    seconds, free = time.process_time() - start, TopicModel(texts)
    found["no count given"] = free.topic_of
    if options.peer:
        vectors = vectors_by(embeddings.named(PEER_MODEL), texts)
        found["k-means, MiniLM"] = k_means(vectors - vectors.mean(0), count)
    if options.language_model:
        vectors = vectors_by(embeddings.for_texts(texts), texts)
        found["with a language model"] = TopicModel(texts, count, vectors=vectors).topic_of
    sizes = {"texts": len(texts), "labels": count, "topics chosen": len(free.topics)}
    scores = {way: normalized_mutual_info_score(labels, topics) for way, topics in found.items()}
    return sizes | scores | {"CPU s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--texts", type=int, default=10_000)
    parser.add_argument("--peer", action="store_true", help="It downloads MiniLM.")
    parser.add_argument("--language-model", action="store_true", help="It downloads the models.")
    options = parser.parse_args()
    TopicModel(["球队赢得比赛", "shares rise"])  # loads the kernels and jieba
    for number, name in enumerate(options.corpora):
        row = measure(name, options)
        if not number:
            print("corpus", *row, sep=" | ")
        cells = (f"{value:.2f}" if isinstance(value, float) else value for value in row.values())
        print(name, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
