"""`TopicModel`: the topics of some texts, and the topic of any other text."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from classifier.ml.arrays import Array
from classifier.ml.model import TextClassifier
from classifier.ml.protocol import Settings
from classifier.ml.recipes.seed_words import seed_weights
from classifier.ml.text.features import Featuriser
from classifier.ml.text.lexicon import all_topics
from classifier.ml.text.shared_features import Pool, as_sparse
from classifier.ml.text.vocabulary import Vocabulary
from classifier.ml.topics.clustering import cluster
from classifier.ml.topics.naming import ancestry, cluster_names, cluster_words

LEAD = 1000  # the characters of a text that are read
_TYPICAL = 5
_PARENT_WEIGHT = np.float32(0.6)  # what a topic's words say for the broader topic above it


class Cluster(NamedTuple):
    name: str
    words: list[str]
    typical: list[int]  # places in `texts`, the most typical first


class TopicModel:
    """Sorts at least one text into `count` topics, or as many as there are distinct texts.

    Without a count it chooses one. `vectors` are the texts' sentence vectors, if there are any.
    `topic_of[i]` is the place of text i's topic in `topics`.
    """

    def __init__(
        self,
        texts: Sequence[str],
        count: int | None = None,
        settings: Settings = Settings(),  # noqa: B008
        vectors: Array | None = None,
    ) -> None:
        # Repeats would be one another's neighbours, and make a topic of their own.
        place_of = {text[:LEAD]: place for place, text in enumerate(texts)}
        self._texts, self._settings = list(place_of), settings
        places = np.array(list(place_of.values()))
        matrix, topic_scores = _features(self._texts, Featuriser(settings))
        self._clusters, typicality = cluster(
            matrix,
            topic_scores @ _PARENT_WEIGHT ** ancestry(),
            None if vectors is None else vectors[places].astype(np.float32),
            count,
            settings.seed,
        )
        cluster_of = dict(zip(self._texts, self._clusters.tolist(), strict=True))
        self.topic_of = [cluster_of[text[:LEAD]] for text in texts]
        words = cluster_words(self._texts, self._clusters, settings)
        names = cluster_names(self._texts, self._clusters, topic_scores, words)
        order = np.argsort(-typicality)
        self.topics = [
            Cluster(name, own, places[order[self._clusters[order] == number][:_TYPICAL]].tolist())
            for number, (name, own) in enumerate(zip(names, words, strict=True))
        ]

    def predict(self, texts: Sequence[str]) -> list[int]:
        """The topics of other texts, by a linear model that has learnt those of the first."""
        if len(self.topics) == 1:
            return [0] * len(texts)
        return self._classifier.predict([text[:LEAD] for text in texts]).tolist()

    @cached_property
    def _classifier(self) -> TextClassifier:
        ignored = {name: getattr(self._settings, name) for name in ("stop_words", "muted_words")}
        return TextClassifier("linear", **ignored).fit(self._texts, self._clusters.tolist())


def _features(texts: list[str], featuriser: Featuriser) -> tuple[Any, Array]:
    """The features that texts share, and [n, T] how much each has of the lexicon's topics."""
    counts = featuriser.count(texts)
    vocabulary = Vocabulary.learn([counts], 1, lead=1.0)
    rows = vocabulary.rows(counts)
    seeds = seed_weights(featuriser, vocabulary, [t.chinese + t.english for t in all_topics()])
    rarity = np.log((len(texts) + 2) / (rows.frequencies + 1)) / vocabulary.idf
    scores = as_sparse(rows) @ (sparse.diags_array(rarity.astype(np.float32)) @ seeds)
    return Pool(vocabulary, rows).matrix, scores.toarray()
