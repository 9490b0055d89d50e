"""Labels spread from seed words and a few tags to many texts, through the features that they share.

Each round gives a feature the labels of the texts that hold it, and a text the labels of its
features, less its own part in them: else a text's rare features would only confirm a first guess.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from classifier.ml.arrays import Array
from classifier.ml.text.shared_features import Pool, as_sparse
from classifier.ml.text.vocabulary import Rows, Vocabulary

_ROUNDS = 8
_FIRST_SHARPNESS = 2.0
SHARPNESS = 4.5  # the standard deviation that scores are given before softmax
_SMOOTHING = 0.5  # for each label, in typical values of a feature
_GAUGE_SIZE = 2000
_SEED_TAGS = 20  # seed words weigh as much as this many tags of each label
_SEED_WEIGHT = 0.25  # of seed words in every round, beside the propagated labels
_FEW_TEXTS = 20  # for each label: with fewer, seed words outweigh the propagated labels
_SHARE_NOISE = 0.15  # how far the logarithm of a label's guessed share strays by chance
_AGREES = 0.6  # the standard score that tagged texts need on their seed words for full trust
_SHARE_STEP = 0.7
_SEED_FLOOR = 0.3  # of the widest label's deviation, added to each one's
_WHOLE_WORD = 0.9  # the seed weight that one word has, and that its stems or characters lack
_KEPT = 0.5  # of the texts that hold editors' words, the share that their label gets untaught,
_MOST_KEPT = 0.1  # up to this much of an even share, since a long list has common words

# Where each label spreads on its own:
_OWN_ROUNDS = 3
_OWN_SMOOTHING = 8.0
_NO_EVIDENCE = -5.0  # a label's log odds in a text that says nothing for it
_SEED_ODDS = 29.0  # what its seed words add, for each unit of their value in the text,
_NEIGHBOUR_ODDS = 13.0  # and what a feature adds whose other texts all have the label
_STRONGEST_ODDS = 8.0  # what seed words add at least, in the long text that has most of them
_SHORT_TEXT = 50  # features


class Spread(NamedTuple):
    pooled: Array  # [P, K] weights of the pool's columns
    seed_scales: Array  # [K] what each label's seed weights are multiplied by
    bias: Array  # [K]
    shares: Array  # [K] the labels' shares of the texts


class _Propagation:
    """The rows are tagged texts, then untagged ones. `seeds` is sparse, [F, K]."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows, seeds: Any, smoothing: float) -> None:
        self._pool = Pool(vocabulary, rows)
        matrix = self._pool.matrix
        typical = matrix.data.sum() / matrix.nnz if matrix.nnz else 1
        self._damping = 1 / (matrix.sum(0)[:, None] + smoothing * typical)
        self._own = matrix.power(2) @ self._damping
        # Whole rows score on another scale than the pool's, so a sample of them sets the last one.
        self._gauge = np.arange(matrix.shape[0])[:: 1 + matrix.shape[0] // _GAUGE_SIZE]
        self._gauge_rows = as_sparse(rows)[self._gauge][:, self._pool.columns]
        shared = self._gauge_rows.multiply(matrix[self._gauge])
        self._gauge_own = shared @ (self._damping * self._pool.emphasis[:, None])
        rarity = np.log((matrix.shape[0] + 2) / (rows.frequencies + 1)) / vocabulary.idf
        self._seeds = sparse.diags_array(rarity.astype(np.float32)) @ seeds

    def scores(self, spread: Spread, rows: Any) -> Array:
        """[n, K] for sparse rows over the vocabulary."""
        seeded = (rows @ self._seeds).toarray() * spread.seed_scales
        return rows[:, self._pool.columns] @ spread.pooled + seeded + spread.bias

    def weights(self, spread: Spread) -> Array:
        """[F, K]"""
        weights = (self._seeds @ sparse.diags_array(spread.seed_scales, dtype="f")).toarray()
        weights[self._pool.columns] += spread.pooled
        return weights


class OneVsRestPropagation(_Propagation):
    """Each label spreads on its own, so a text may get several, or none. Scores are log odds."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows, truth: Array, seeds: Any) -> None:
        # A word that several labels have says little for any one of them.
        own = sparse.diags_array(1 / (seeds.sum(1) + 1e-9)) @ seeds
        seeds = seeds.multiply(own.power(2))
        # A label that has only its name must be found by that. Of a long list, it takes more.
        scales = _SEED_ODDS / (seeds.power(2).sum(0) + 1) ** 0.25
        seeds = (seeds @ sparse.diags_array(scales)).astype(np.float32)
        super().__init__(vocabulary, rows, seeds, _OWN_SMOOTHING)
        scores = (as_sparse(rows) @ self._seeds).toarray()
        # One word is a small part of a long text, so a name alone would find none of them.
        dilution = np.sqrt(np.median(rows.features) / _SHORT_TEXT)
        raised = np.minimum(_STRONGEST_ODDS / (scores.max(0) + 1e-9), dilution).clip(1)
        self._seeds = (self._seeds @ sparse.diags_array(raised, dtype="f")).tocsr()
        self._truth, self._seed_scores = truth, scores * raised.astype(np.float32)

    def spread(self, left_out: Array, unknown: Array) -> Spread:
        """Learn without the tags in `left_out` [n], or the seed words of `unknown` labels [K]."""
        matrix, tagged = self._pool.matrix, np.flatnonzero(~left_out)
        seeded = self._seed_scores * ~unknown
        spread = seeded  # in the first round, seed words stand in for the other features
        for rounds_left in range(_OWN_ROUNDS)[::-1]:
            scores = seeded + spread + _NO_EVIDENCE
            # In use, a text's own part stays in its score, so a weak last guess must not count.
            guesses = expit(scores) if rounds_left else (scores > 0).astype(np.float32)
            guesses[tagged] = self._truth[tagged]
            votes = _NEIGHBOUR_ODDS * (guesses - guesses.mean(0))
            votes[: len(left_out)][left_out] = 0
            weights = (matrix.T @ votes) * self._damping
            spread = matrix @ weights - votes * self._own
        weights *= self._pool.emphasis[:, None]
        whole = self._gauge_rows @ weights - votes[self._gauge] * self._gauge_own
        weights *= deviation(spread[self._gauge]) / (deviation(whole) + 1e-3)
        bias = np.full(len(unknown), _NO_EVIDENCE)
        return Spread(weights, (~unknown).astype(np.float32), bias, guesses.mean(0))


class LabelPropagation(_Propagation):
    """The labels share out all the texts. `added` is the part of `seeds` that editors added."""

    def __init__(
        self, vocabulary: Vocabulary, rows: Rows, truth: Array, seeds: Any, added: Any
    ) -> None:
        whole, label_count = as_sparse(rows), truth.shape[1]
        super().__init__(vocabulary, rows, seeds, _SMOOTHING * label_count)
        self._tags = (truth / np.maximum(truth.sum(1, keepdims=True), 1)).astype(np.float32)
        self._holds_added = ((whole[self._gauge] > 0) @ added).toarray() > _WHOLE_WORD
        scores = (whole @ self._seeds).toarray()
        self._seed_counts = np.bincount(scores.argmax(1), scores.any(1), label_count)
        # A label with many common seed words should not outshout one with a few rare ones.
        scales = 1 / (scores.std(0) + _SEED_FLOOR * scores.std(0).max() + 1e-3)
        scales /= deviation(scores * scales) + 1e-3
        self._seeds = (self._seeds @ sparse.diags_array(scales)).tocsr()
        self._seed_means = scores.mean(0) * scales
        self._seed_scores = scores * scales - self._seed_means

    def spread(self, left_out: Array, unknown: Array) -> Spread:
        """Learn without the tags in `left_out` [n], or the seed words of `unknown` labels [K]."""
        matrix, tags = self._pool.matrix, self._tags * ~left_out[:, None]
        tagged, (texts, label_count) = len(tags), self._seed_scores.shape
        # Seed words fade as a label's tags come.
        fading = 1 / (1 + tags.sum(0) / _SEED_TAGS)
        trust = self._trust(tags) * ~unknown
        shares = self._first_shares(tags, trust)
        scores = self._first_scores(tags, self._seed_scores * trust, fading)
        anchor = (_SEED_WEIGHT + _FEW_TEXTS * label_count / texts) * fading * trust
        anchored = self._seed_scores * anchor
        for _ in range(_ROUNDS):
            guesses, _ = balance(scores, shares)
            shares = _next_shares(scores, shares, tags)
            guesses[:tagged] = tags
            votes = guesses - guesses.sum(1, keepdims=True) * (
                guesses.sum(0) / (guesses.sum() + 1e-9)
            )
            weights = (matrix.T @ votes) * self._damping
            scores = matrix @ weights - votes * self._own
            scores /= deviation(scores)
            scores += anchored
            scores *= SHARPNESS / deviation(scores)
        weights *= self._pool.emphasis[:, None]
        scores = self._gauge_rows @ weights - votes[self._gauge] * self._gauge_own
        unit = 1 / (deviation(scores) + 1e-3)
        scores = scores * unit + anchored[self._gauge]
        # One text has no deviation. The floor grows with the anchor, or the weights would too.
        scale = SHARPNESS / (deviation(scores) + 1e-3 * max(float(anchor.max()), 1))
        offsets = balance(scores * scale, shares)[1]
        scores += votes[self._gauge] * self._gauge_own * unit
        raised = self._raised_seeds(scores * scale + offsets, tags)
        bias = offsets - scale * anchor * self._seed_means
        return Spread(weights * (unit * scale), anchor * scale + raised, bias, shares)

    def _raised_seeds(self, scores: Array, tags: Array) -> Array:
        """[K] what to add to the seed scales, given the gauge's scores.

        Spreading lets a broad label swallow a narrow one, as Business does Oil. So until it has a
        tag, editors' words count for as much more as wins it some of the texts that hold them.
        The more of those are tagged otherwise, the fewer it wins.
        """
        raised = np.zeros(scores.shape[1], np.float32)
        most = _MOST_KEPT * len(scores) / scores.shape[1]
        for label in np.flatnonzero(self._holds_added.any(0) & ~tags.any(0)):
            rows = self._holds_added[:, label]
            texts = self._gauge[rows]
            seeded = self._seed_scores[texts, label] + self._seed_means[label]
            behind = (scores[rows].max(1) - scores[rows, label]) / (seeded + 1e-3)
            refused = tags[texts[texts < len(tags)]].sum()
            wanted = min(_KEPT * len(texts), most) / (1 + refused / _SEED_TAGS)
            raised[label] = np.quantile(behind, wanted / len(texts))
        return raised

    def _trust(self, tags: Array) -> Array:
        """[K] from 0 to 1: how far a label's tagged texts have its seed words more than others do.

        Each label starts from the mean of all, which starts from full trust.
        """
        scores = self._seed_scores[: len(tags)]
        agreement, counts = (tags * scores).sum(0), tags.sum(0)
        usual = (agreement.sum() + 3) / (counts.sum() + 3)
        own = (agreement + 4 * usual) / (counts + 4)
        return (np.clip(own / _AGREES, 0, 1) * np.clip(usual / _AGREES, 0, 1)).astype(np.float32)

    def _first_shares(self, tags: Array, trust: Array) -> Array:
        """By the tags, or by the texts that seed words find while a label has none."""
        by_seeds = (self._seed_counts + 1) ** (trust.mean() / 2)
        by_tags = tags.any(0) * tags.sum() / (tags.sum() + len(trust))
        shares = by_tags * _label_shares(tags.sum(0)) + (1 - by_tags) * by_seeds / by_seeds.sum()
        return shares / shares.sum()

    def _first_scores(self, tags: Array, seeded: Array, fading: Array) -> Array:
        """Seed words and likeness to each label's tagged texts, evened out between texts."""
        matrix, is_tagged = self._pool.matrix, tags.any(1, keepdims=True)
        votes = tags / (tags.sum(0) + 1)
        votes -= is_tagged * (votes.sum(0) / max(is_tagged.sum(), 1))
        scores = matrix @ (matrix[: len(tags)].T @ votes)
        scores[: len(tags)] -= votes
        scores -= scores.mean(0)
        scores *= np.sqrt(1 - fading) / (scores.std(0) + 1e-9)
        scores += np.sqrt(fading) * seeded
        scores -= scores.mean(1, keepdims=True)
        lengths = np.sqrt(np.square(scores).mean(1, keepdims=True))
        return _FIRST_SHARPNESS * scores / (lengths + deviation(scores) / 2)


def _label_shares(counts: Array) -> Array:
    """The labels' shares of the tags, evened out as far as chance explains their differences."""
    expected = max(counts.mean(), 1e-9)
    chi_square = np.square(counts - expected).sum() / expected
    even = min(1, (len(counts) - 1) / (chi_square + 1e-9)) ** 0.75
    return (even + (1 - even) * counts / expected) / len(counts)


def _next_shares(scores: Array, shares: Array, tags: Array) -> Array:
    """A step of EM for the labels' shares, shrunk towards even ones if they are nearly even."""
    powers = np.exp(np.clip(scores, -25, 25))
    scales, is_tagged = 1 / (powers @ shares.astype(np.float32)), tags.any(1)
    found = shares * (scales @ powers) / len(scores)
    # A label with no tag is wrong about every tagged text that it claims. If it claims them as
    # readily as untagged ones, then it is likely to be wrong about those too.
    wrong = shares * ((scales[: len(tags)] * is_tagged) @ powers[: len(tags)])
    found *= np.where(tags.any(0), 1, np.maximum(1 - wrong / (found * is_tagged.sum() + 1), 0))
    logs = np.log((1 - _SHARE_STEP) * shares + _SHARE_STEP * found)
    shrunk = np.exp(logs * logs.var() / (logs.var() + _SHARE_NOISE**2))
    return shrunk / shrunk.sum()


def deviation(scores: Array) -> float:
    return float(np.sqrt(np.square(scores - scores.mean(0)).mean())) + 1e-9


def balance(scores: Array, shares: Array) -> tuple[Array, Array]:
    """Probabilities whose means are `shares`, and the bias that makes them so (Sinkhorn)."""
    powers = np.exp(np.clip(scores, -25, 25))
    factors = shares.astype(np.float32)
    for _ in range(10):
        factors = (shares / ((1 / (powers @ factors)) @ powers)).astype(np.float32)
        factors /= factors.max()
    powers *= factors
    return powers / powers.sum(1, keepdims=True), np.log(factors) - np.log(factors).mean()
