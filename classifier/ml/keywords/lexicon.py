"""Texts as words, each with a part of speech: Chinese by jieba's dictionary, others by spelling.

jieba itself is not run. Its dictionary and a model of how names are spelt make one compiled cut.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.keywords import best_cut
from classifier.ml.keywords.known_words import Trait, traits_of
from classifier.ml.keywords.spans import KeyTable, NameIndex, Passages, keys_of
from classifier.ml.text.characters import DIGIT, LETTER, MARK, SIGN, TABLE_SIZE
from classifier.ml.text.stop_words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS

# The parts of speech. A GUESSED word is not in the dictionary, and is spelt like a name.
(
    PERSON, PLACE, ORGANISATION, PROPER, GUESSED, NOUN, VERB, OTHER, CHARACTER,
    CAPITALISED, LOWER_CASE, NUMBER, STOP_WORD, DOT, BREAK,
) = range(15)  # fmt: skip
PART_COUNT = 15
_TAGS = {
    **dict.fromkeys(["nr", "nrt", "nrfg"], PERSON),
    **dict.fromkeys(["nz", "j"], PROPER),
    **dict.fromkeys(["n", "vn", "an"], NOUN),
    **dict.fromkeys(["r", "p", "c", "d", "y", "e", "u", "uj", "ul", "uz", "ug"], STOP_WORD),
    **dict.fromkeys(["m", "mq", "q"], NUMBER),
    "ns": PLACE,
    "nt": ORGANISATION,
    "v": VERB,
}
_ENDINGS = {"ed": VERB, "ing": VERB, "ly": OTHER, "ion": NOUN, "ment": NOUN, "ity": NOUN}
_FILLERS = """
    said says say saying told tell tells would could might may must shall also however although
    though yet still even ever never always often already another many much several every either
    one two three four five six seven eight nine ten first last next new like since without within
    among across around along upon via per get gets got getting go goes going went gone make makes
    made making take takes took taken come comes came know think want see seen well back way really
    including according mr mrs ms dr
"""
_PLACE_ENDINGS = ("市", "省", "县", "州", "人", "政府", "地区")
_COMMON_NAME = 1500  # uses, beyond which a two-character "name" is mostly a mistagged noun
RAREST_SURNAME = -12.5  # its log probability, in the model of Chinese names
_UNLISTED = -18.0  # the log probability of a character that is no word
_NEVER = -1e4
_LONGEST_SPELT = np.array([1, 3, 7])  # any unit, a Chinese name, a foreign name


class Words(NamedTuple):
    starts: Array
    stops: Array
    parts: Array  # of speech
    commonness: Array  # log(1 + uses) in the dictionary's corpus
    keys: Array
    traits: Array


class Dictionary:
    """jieba's 349,000 words, with their counts and parts of speech."""

    def __init__(self) -> None:
        spec = find_spec("jieba")
        assert spec and spec.origin
        cells = Path(spec.origin).with_name("dict.txt").read_text("utf-8").split()
        words, tags = cells[::3], np.array(cells[2::3])
        counts, sizes = np.array(cells[1::3], float), np.fromiter(map(len, words), int)
        distinct, inverse = np.unique(tags, return_inverse=True)
        self.parts = np.array([_TAGS.get(tag, OTHER) for tag in distinct], np.int8)[inverse]
        self.parts[(self.parts == PERSON) & (sizes == 2) & (counts > _COMMON_NAME)] = NOUN
        self.parts[(sizes == 1) & (self.parts < NUMBER)] = CHARACTER
        self.index = NameIndex(words)
        self._doubt_places(words, np.flatnonzero((self.parts == PLACE) & (sizes == 2)))
        self.commonness = np.log1p(counts)
        self.chances = np.log(counts / counts.sum())
        self._learn_spelling(Passages(words), (tags == "nr") & (sizes == 3), tags == "nrt")

    def _doubt_places(self, words: list[str], places: Array) -> None:
        """The dictionary calls 东西 and 上市 places. A real one has a longer form, like 深圳市."""
        forms = [words[place] + ending for place in places.tolist() for ending in _PLACE_ENDINGS]
        has_form = (self.index.number(keys_of(forms)) >= 0).reshape(len(places), -1).any(1)
        self.parts[places[~has_form]] = PROPER

    def _learn_spelling(self, words: Passages, chinese: Array, foreign: Array) -> None:
        def shares(units: Array) -> Array:
            counts = np.bincount(words.folded[units], minlength=TABLE_SIZE)
            return np.log((counts + 0.02) / counts.sum())

        is_first = np.diff(words.owners, prepend=-1) > 0
        chinese, foreign = chinese[words.owners], foreign[words.owners]
        self.spelling = np.full((TABLE_SIZE, 3, 2), _UNLISTED, np.float32)
        self.spelling[:, 1, 0] = shares(chinese & is_first) - 5.5
        self.spelling[:, 1, 1] = shares(chinese & ~is_first)
        self.spelling[:, 2] = shares(foreign)[:, None] - [7.0, 0.0]
        in_names = shares((self.parts <= PROPER)[words.owners])
        self.in_words = shares((self.parts > PROPER)[words.owners])
        self.name_odds = in_names - self.in_words


@cache
def dictionary() -> Dictionary:
    return Dictionary()


def cut(passages: Passages) -> Words:
    """Every unit is in one word, and no word is in two texts. Capitals are not yet heeded."""
    count, is_sign = len(passages), passages.kinds == SIGN
    begins = np.ones(count, bool)
    parts, commonness = _parts_by_spelling(passages), np.zeros(count)
    if is_sign.any():
        starts, found_parts, found_commonness = _cut_chinese(passages)
        begins[:] = False
        begins[starts] = True
        chinese = is_sign[starts]
        parts[starts[chinese]] = found_parts[chinese]
        commonness[starts] = found_commonness
    joiners = np.flatnonzero(_joins_a_word(passages, parts))
    begins[joiners] = begins[joiners + 1] = False
    dots = joiners[(passages.folded[joiners] == ord(".")) & (parts[joiners + 1] != NUMBER)] + 2
    dots = dots[dots < count]  # U.S. keeps its last full stop
    is_last = passages.starts[dots] - passages.starts[dots - 2] == 2
    is_last &= (passages.folded[dots] == ord(".")) & (
        passages.owners[dots] == passages.owners[dots - 1]
    )
    begins[dots[is_last]] = False
    starts = np.flatnonzero(begins)
    stops, parts = np.append(starts, count)[1:], parts[starts]
    keys, commonness = passages.keys(starts, stops), commonness[starts]
    traits = traits_of(keys)
    parts[(traits & Trait.TOPICAL > 0) & np.isin(parts, [VERB, OTHER, LOWER_CASE])] = NOUN
    parts[traits & (Trait.VERB | Trait.NOUN | Trait.TOPICAL) == Trait.VERB] = VERB
    parts[traits & (Trait.MODIFIER | Trait.DATE) > 0] = OTHER
    parts[_stop_words().find(keys) >= 0] = STOP_WORD
    return Words(starts, stops, parts, commonness, keys, traits)


def is_one_of(codes: Array, characters: str) -> Array:
    found: Array = np.any([codes == ord(character) for character in characters], 0)
    return found


def _cut_chinese(passages: Passages) -> tuple[Array, Array, Array]:
    known, count = dictionary(), len(passages)
    starts, stops, numbers = known.index.find(passages)
    order = np.flatnonzero(passages.runs[starts] == passages.runs[stops - 1])
    order = order[np.argsort(starts[order], kind="stable")]
    numbers = numbers[order]
    spelling = known.spelling.take(passages.folded, 0)
    spelling[passages.kinds != SIGN, 1:] = _NEVER
    spelling[np.diff(passages.runs, prepend=-1) > 0, 1:, 1] = _NEVER
    best = np.append(0.0, np.full(count, -np.inf))
    sources, lengths = np.zeros((2, count + 1), np.int64)
    listed = starts[order], stops[order], known.chances[numbers]
    best_cut(listed, spelling, _LONGEST_SPELT, best, sources, lengths)
    stops = np.flatnonzero(lengths > 0)
    sources = sources[stops]
    parts = np.where(sources == -1, CHARACTER, GUESSED)
    commonness, is_listed = np.zeros(len(stops)), sources >= 0
    numbers = numbers[sources[is_listed]]
    parts[is_listed], commonness[is_listed] = known.parts[numbers], known.commonness[numbers]
    return stops - lengths[stops], parts, commonness


def _parts_by_spelling(passages: Passages) -> Array:
    parts = np.full(len(passages), BREAK, np.int8)
    letters, sizes = np.flatnonzero(passages.kinds == LETTER), passages.stops - passages.starts
    parts[letters] = LOWER_CASE
    long = letters[sizes[letters] > 4]
    for ending, part in _ENDINGS.items():
        places = passages.stops[long, None] + np.arange(-len(ending), 0)
        parts[long[(passages.codes[places] == [*map(ord, ending)]).all(1)]] = part
    parts[passages.kinds == DIGIT] = NUMBER
    parts[is_one_of(passages.folded, "·•・&")] = DOT
    return parts


def has_capital(passages: Passages, units: Array, place: int) -> Array:
    """Whether each unit has a capital letter at this place."""
    places = passages.starts[units] + place
    codes = passages.codes.take(places, mode="clip")
    return (places < passages.stops[units]) & _is_capital().take(codes, mode="clip")


@cache
def _is_capital() -> Array:
    return np.array([chr(code).isupper() for code in range(0x2000)] + [False])


def _joins_a_word(passages: Passages, parts: Array) -> Array:
    """The marks inside al-Assad, U.S, AT&T, 3.5 and O'Brien, but not Paris-based."""
    joins = np.zeros(len(passages), bool)
    marks = np.flatnonzero(passages.kinds[1:-1] == MARK) + 1
    before, after, written = marks - 1, marks + 1, passages.folded[marks]
    is_word = (passages.kinds == LETTER) | (passages.kinds == DIGIT)
    touches = passages.starts[after] - passages.stops[before] == 1
    inside = is_word[before] & is_word[after] & (passages.owners[before] == passages.owners[after])
    inside &= (parts[after] != VERB) | ~has_capital(passages, before, 0)
    is_short = passages.stops[before] - passages.starts[before] == 1
    is_initial = is_one_of(written, ".'’") & is_short & has_capital(passages, after, 0)
    is_decimal = (written == ord(".")) & (passages.kinds[before] == DIGIT)
    joins[marks] = touches & inside & (is_one_of(written, "-&") | is_initial | is_decimal)
    return joins


@cache
def _stop_words() -> KeyTable:
    words = [*CHINESE_STOP_WORDS, *ENGLISH_STOP_WORDS, *_FILLERS.split()]
    return KeyTable(np.unique(keys_of(words)))
