"""What a desk's tags say: which terms it uses, with which words, and on which texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from classifier.ml.arrays import Array
from classifier.ml.kernels.keywords import top_products
from classifier.ml.keywords.candidates import Candidates, Reading, group, passages_of
from classifier.ml.keywords.lexicon import STOP_WORD
from classifier.ml.keywords.spans import KeyTable, pair_keys
from classifier.ml.keywords.terms import Terms
from classifier.ml.model_file import SavedArrays, prefixed, require
from classifier.ml.protocol import Progress
from classifier.ml.text.features import batches

_NEIGHBOURS = 24
_CLOSEST = 4
_VOTED = 30  # terms that the neighbours put forward
_COMPANIONS = 12  # terms kept for each term, and put forward for each text
_CLUES = 40  # that stand for one text
_POSTINGS = 400  # texts kept for one clue, so that a search takes no longer in a large project
_MOST_ENTRIES = 3_000_000  # clues of all texts
_MOST_CLUED = 6_000_000  # characters of all texts, beyond which clues come from each one's lead
_SHORTEST_LEAD = 120


class Tagged(NamedTuple):
    """n tagged texts, as sparse rows over K terms and W clues."""

    tags: csr_array  # [n, K]
    mentions: csr_array  # [n, K] the terms that stand in the text
    clue_keys: Array  # [W]
    clues: csr_array  # [n, W] each clue's weight in the text
    in_tags: csr_array  # [n, W] the words that stand in a tagged term there

    @classmethod
    def read(cls, texts: Sequence[str], tags: csr_array, terms: Terms, progress: Progress) -> Self:
        mentioned, clued, inside, done = [], [], [], 0
        is_large = sum(map(len, texts)) > _MOST_CLUED
        lead = max(_MOST_CLUED // len(texts), _SHORTEST_LEAD) if is_large else None
        for part in batches(texts):
            reading = Reading([text[:lead] for text in part])
            starts, stops, numbers = found = terms.find(reading.passages)
            owners = reading.passages.owners[starts] + done
            whole = passages_of(part) if is_large else reading.passages
            found = terms.find(whole) if is_large else found
            mentioned.append(
                ones(whole.owners[found.starts], found.numbers, shape=(len(part), len(terms)))
            )
            clue_owners, keys, weights = _clues(reading)
            clued.append((clue_owners + done, keys, weights))
            is_tag = _entries(tags, owners, numbers) > 0
            ends = reading.word_at[np.append(starts[is_tag], stops[is_tag] - 1)]
            ends = ends[reading.words.parts[ends] < STOP_WORD]
            inside.append((reading.word_owners[ends] + done, reading.words.keys[ends]))
            done += reading.count
            progress(done / len(texts))
        owners, keys, weights = map(np.concatenate, zip(*clued, strict=True))
        clue_keys, columns = np.unique(keys, return_inverse=True)
        shape = len(texts), len(clue_keys)
        rows, words = map(np.concatenate, zip(*inside, strict=True))
        return cls(
            tags,
            vstack(mentioned, "csr"),
            clue_keys,
            _matrix(weights, owners, columns, shape),
            ones(rows, np.searchsorted(clue_keys, words), shape=shape),
        )


@dataclass(frozen=True)
class Usage:
    term_counts: Array  # [3, K] texts that are tagged with it, that mention it, and both
    clue_table: KeyTable  # W
    clue_counts: Array  # [2, W] texts that have it, and that have it in a tagged term
    postings: csr_array  # [W, n] texts as rows of unit length, turned over
    tags: csr_array  # [n, K]
    companions: csr_array  # [K, K] the chance of a tag, given a mention

    @classmethod
    def learn(cls, tagged: Tagged, rows: Array) -> Self:
        tags, mentions, clues = tagged.tags[rows], tagged.mentions[rows], tagged.clues[rows]
        term_counts = np.stack([tags.sum(0), mentions.sum(0), tags.multiply(mentions).sum(0)])
        having = np.bincount(clues.indices, minlength=clues.shape[1])
        clue_counts = np.stack([having, tagged.in_tags[rows].sum(0)]).astype(np.float32)
        each = min(_CLUES, max(_MOST_ENTRIES // max(len(rows), 1), 10))
        postings = _largest(_unit_rows(clues, having, len(rows), each).T.tocsr(), _POSTINGS)
        kept = np.flatnonzero((np.diff(postings.indptr) > 0) | (having > 1))
        # A mention counts for little if the desk passed it over.
        cues = (tags + 0.3 * mentions).minimum(1).T.tocsr()
        companions = _top_products(cues, tags, _COMPANIONS + 1)
        companions.data /= (cues.sum(1) + 2).repeat(np.diff(companions.indptr))
        companions.data[companions.indices == _rows(companions)] = 0
        companions.eliminate_zeros()
        table = KeyTable(tagged.clue_keys[kept])
        return cls(term_counts, table, clue_counts[:, kept], postings[kept], tags, companions)

    def consult(self, reading: Reading, found: Candidates) -> tuple[Array, Array, list[Array]]:
        """The texts and terms that are put forward though not in the text, and the figures of
        all candidates: those that were found, then these.
        """
        shape = reading.count, self.tags.shape[1]
        near = self._nearest(reading)
        place = np.arange(near.nnz) - near.indptr[_rows(near)]
        best, total = np.zeros((2, reading.count))
        best[_rows(near)[place == 0]] = near.data[place == 0]
        near.data **= 2
        total += near.sum(1)
        sizes = np.log1p(np.diff(self.tags.indptr))
        usual = near @ (sizes - sizes.sum() / max(len(sizes), 1)) / (total + 0.01)
        closest = near.copy()
        closest.data[place >= _CLOSEST] = 0
        closest.eliminate_zeros()
        votes, close_votes = (_top_products(rows, self.tags, _VOTED) for rows in (near, closest))

        is_term = found.terms >= 0
        owners, terms = found.owners[is_term], found.terms[is_term]
        _, mentioned, both = self.term_counts.take(terms, 1)
        trust = (both + 0.3) / (mentioned + 1) * (1 - 0.7 * found.in_term[is_term])
        joined = _top_products(_matrix(trust, owners, terms, shape), self.companions, _COMPANIONS)

        offered = (votes + joined).tocsr()
        is_absent = _entries(ones(owners, terms, shape=shape), _rows(offered), offered.indices) == 0
        absent_owners, absent_terms = _rows(offered)[is_absent], offered.indices[is_absent]
        owners, terms = np.append(found.owners, absent_owners), np.append(found.terms, absent_terms)
        rows = np.flatnonzero(terms >= 0)

        def of_terms(values: Array) -> Array:
            spread = np.zeros(len(terms), np.float32)
            spread[rows] = values
            return spread

        tagged, mentioned, both = self.term_counts.take(terms[rows], 1)
        vote, close_vote, join = (
            _entries(matrix, owners[rows], terms[rows]) for matrix in (votes, close_votes, joined)
        )
        share, uses = vote / (total[owners[rows]] + 0.02), found.owners[is_term]
        strongest = np.zeros((3, reading.count))  # of each text's terms, which the others vie with
        np.maximum.at(strongest[0], owners[rows], share.astype(float))
        np.maximum.at(strongest[1], owners[rows], np.sqrt(join, dtype=float))
        np.maximum.at(strongest[2], uses, trust.astype(float))
        expected = np.log1p(np.bincount(uses, trust, reading.count))
        figures = [
            *map(of_terms, [
                tagged > 0, np.log1p(tagged), np.log1p(mentioned), np.log1p(both),
                (both + 0.3) / (mentioned + 1), (tagged - both) / (tagged + 1),
                np.sqrt(vote), share, np.sqrt(close_vote),
                np.sqrt(join), join,
            ]),
            best[owners], np.sqrt(total)[owners], usual[owners],
            *(figure[owners] for figure in (*strongest, expected)),
        ]  # fmt: skip
        return absent_owners, absent_terms, figures

    def word_figures(self, reading: Reading, found: Candidates) -> list[Array]:
        """How often each candidate's first and last words were seen, and seen in a tag."""
        places = self.clue_table.find(reading.words.keys)
        seen, in_tags = np.zeros((2, len(places)))
        known = np.flatnonzero(places >= 0)
        seen[known], in_tags[known] = self.clue_counts.take(places[known], 1)
        ends = reading.word_at[found.starts], reading.word_at[found.stops - 1]
        figures = np.log1p(seen), np.log((in_tags + 0.2) / (seen + 1))
        return [figure[words] for figure in figures for words in ends]

    def _nearest(self, reading: Reading) -> csr_array:
        """[texts, n] the cosines of the nearest tagged texts, the nearest first."""
        owners, keys, weights = _clues(reading)
        places, count = self.clue_table.find(keys), self.tags.shape[0]
        kept = places >= 0
        shape = reading.count, self.postings.shape[0]
        starts = np.searchsorted(owners[kept], np.arange(reading.count + 1))
        clues = csr_array((weights[kept], places[kept], starts), shape)
        rows = _unit_rows(clues, self.clue_counts[0], count, _CLUES)
        return _top_products(rows, self.postings, _NEIGHBOURS)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "term_counts": self.term_counts.astype(np.float32),
            "clue_keys": self.clue_table.keys,
            "clue_counts": self.clue_counts,
        }
        for name in ("postings", "tags", "companions"):
            stored = zip(("starts", "columns", "values"), _arrays(getattr(self, name)), strict=True)
            arrays |= prefixed(name, dict(stored))
        return arrays

    @classmethod
    def restore(cls, saved: SavedArrays, term_count: int) -> Self:
        keys = saved.array("clue_keys", np.uint64, None)
        term_counts = saved.array("term_counts", np.float32, 3, term_count)
        clue_counts = saved.array("clue_counts", np.float32, 2, len(keys))
        require((keys[1:] > keys[:-1]).all())
        require((term_counts >= 0).all() and (clue_counts >= 0).all())
        texts = len(saved.array("tags.starts", np.int32, None)) - 1
        return cls(
            term_counts,
            KeyTable(keys),
            clue_counts,
            _restored(saved.under("postings"), len(keys), texts),
            _restored(saved.under("tags"), texts, term_count),
            _restored(saved.under("companions"), term_count, term_count),
        )


def _clues(reading: Reading) -> tuple[Array, Array, Array]:
    """What texts are compared by: their words, and pairs of Han characters. Text by text."""
    passages, words = reading.passages, reading.words
    is_full = words.parts < STOP_WORD
    signs = reading.signs
    pairs = np.flatnonzero((signs[2:] - signs[:-2] == 2) & (np.diff(passages.runs) == 0))
    pairs = pairs[(words.parts[reading.word_at[[pairs, pairs + 1]]] < STOP_WORD).all(0)]
    owners = np.append(reading.word_owners[is_full], passages.owners[pairs])
    keys = np.append(reading.words.keys[is_full], passages.keys(pairs, pairs + 2))
    weights = np.append(_CLUE_WEIGHTS[words.parts[is_full]], np.full(len(pairs), 0.3))
    order, firsts = group(pair_keys(owners, keys))
    sums = np.add.reduceat(weights[order], firsts)
    return owners[order[firsts]], keys[order[firsts]], np.log1p(2 * sums).astype(np.float32)


_CLUE_WEIGHTS = np.array([1.5, 1.5, 1.5, 1.5, 1.5, 1.0, 0.3, 0.3, 0.4, 1.5, 1.0, 0.3])


def _unit_rows(clues: csr_array, having: Array, texts: int, most: int) -> csr_array:
    """TF-IDF, of each row's weightiest clues."""
    weighed = clues.copy()
    weighed.data *= np.log((texts + 2) / (np.minimum(having[clues.indices], texts) + 1))
    weighed = _largest(weighed, most)
    rows = _rows(weighed)
    weighed.data /= np.sqrt(np.bincount(rows, weighed.data**2) + 1)[rows]
    return weighed


def ones(rows: Array, columns: Array, *, shape: tuple[int, ...]) -> csr_array:
    matrix = _matrix(np.ones(len(rows)), rows, columns, shape)
    matrix.data[:] = 1
    return matrix


def _matrix(values: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> csr_array:
    return csr_array((values.astype(np.float32), (rows, columns)), shape)


def _rows(matrix: csr_array) -> Array:
    """The row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _entries(matrix: csr_array, rows: Array, columns: Array) -> Array:
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, np.float32)


def _largest(matrix: csr_array, most: int) -> csr_array:
    """With no more than this many entries in a row."""
    sizes, rows = np.diff(matrix.indptr), _rows(matrix)
    long = np.flatnonzero(sizes[rows] > most)
    order = long[np.argsort(rows[long] + 1 / (2 + matrix.data[long].astype(float)))]
    matrix.data[order[long - matrix.indptr[rows[long]] >= most]] = 0
    matrix.eliminate_zeros()
    return matrix


def _top_products(left: csr_array, right: csr_array, most: int) -> csr_array:
    """The largest entries of each row of `left @ right`, largest first."""
    count, width = left.shape[0], right.shape[1]
    columns, values = np.zeros((count, most), np.int32), np.zeros((count, most), np.float32)
    room = np.zeros(width + 1, np.float32), np.empty(width + 1, np.uint32)
    top_products(_arrays(left), _arrays(right), *room, columns, values)
    kept = values > 0
    starts = np.append(0, kept.sum(1).cumsum()).astype(np.int32)
    return csr_array((values[kept], columns[kept], starts), (count, width))


def _arrays(matrix: csr_array) -> tuple[Array, Array, Array]:
    starts, columns = (np.asarray(array, np.int32) for array in (matrix.indptr, matrix.indices))
    return starts, columns, np.asarray(matrix.data, np.float32)


def _restored(saved: SavedArrays, height: int, width: int) -> csr_array:
    require(height >= 0)
    starts, columns = (
        saved.array("starts", np.int32, height + 1),
        saved.array("columns", np.int32, None),
    )
    values = saved.array("values", np.float32, len(columns))
    require(starts[0] == 0 and starts[-1] == len(columns) and (starts[1:] >= starts[:-1]).all())
    require(((columns >= 0) & (columns < width) & (values > 0) & (values <= 1)).all())
    return csr_array((values, columns, starts), (height, width))
