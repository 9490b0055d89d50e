"""Which capitals mark a name, and where each such name begins and ends.

A capital proves nothing at the start of a sentence or in a Title Case line. There, a word goes by
how the rest of its text writes it, and then by whether it is a common word.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords.known_words import COMMON, Trait, known_names
from classifier.ml.keywords.lexicon import (
    CAPITALISED,
    DOT,
    LOWER_CASE,
    OTHER,
    STOP_WORD,
    VERB,
    Words,
    has_capital,
    is_one_of,
)
from classifier.ml.keywords.spans import Passages, keys_of, pair_keys
from classifier.ml.text.characters import LETTER, SIGN

_LONGEST_INITIALS = 5


class Capitals(NamedTuple):
    """Each has a value for each word."""

    parts: Array  # of speech, now that capitals are heeded
    sureness: Array  # 1 if its capital marks a name, a half if it may
    is_lower: Array
    in_name: Array
    goes_on: Array  # whether the next word is of the same name

    @property
    def names(self) -> tuple[Array, Array]:
        """The first and the last word of each name."""
        first = self.in_name & ~_before(self.goes_on)
        return np.flatnonzero(first), np.flatnonzero(self.in_name & ~self.goes_on)

    @property
    def name_numbers(self) -> Array:
        """From 1, and 0 for a word that is in no name."""
        numbers: Array = (self.in_name & ~_before(self.goes_on)).cumsum() * self.in_name
        return numbers


def read_capitals(passages: Passages, words: Words, word_at: Array) -> Capitals:
    starts, parts, traits = words.starts, words.parts.copy(), words.traits
    is_spelt = passages.kinds[starts] == LETTER
    is_capital, has_second = np.zeros((2, len(starts)), bool)
    has_second[is_spelt] = has_capital(passages, starts[is_spelt], 1)  # NATO and iPhone
    is_capital[is_spelt] = has_capital(passages, starts[is_spelt], 0)
    is_capital |= has_second | (is_spelt & has_capital(passages, words.stops - 1, 0))  # al-Assad
    is_lower = is_spelt & ~is_capital
    if not is_capital.any():
        return Capitals(parts, np.zeros(len(parts)), is_lower, is_capital, is_capital)

    def having(wanted: int) -> Array:
        found: Array = traits & wanted > 0
        return found

    lines, is_stop = passages.lines[starts], parts == STOP_WORD
    width = passages.stops[words.stops - 1] - passages.starts[starts]
    same_line = np.diff(lines, append=-1) == 0  # as the next word
    # The full stop of "George W. Bush" or "St. Louis", and of "Sen. Smith".
    is_dot = (passages.folded[starts] == ord(".")) & _before(is_capital) & _after(is_capital)
    is_dot &= same_line & _before(same_line)
    in_initials = is_dot & _before((width == 1) | _among(words, "st mt ft"))
    is_short_role = (having(Trait.ROLE) & (width < 5)) | _among(words, "mr mrs ms dr")
    ends = is_one_of(passages.folded[starts], ".!?:\"“‘'|-–—") & ~in_initials
    opens = _before((ends & ~(is_dot & _before(is_short_role))) | ~same_line)
    opens[0] = True

    def on_its_line(marked: Array) -> Array:
        return np.bincount(lines, marked)[lines]

    capitals = on_its_line(is_capital)
    is_prose = is_lower & ~is_stop & (width > 2) & (passages.folded[starts] > ord("9"))  # not 4th
    in_title = (capitals > 2) & (on_its_line(is_prose) == 0)
    in_title &= capitals > on_its_line(passages.kinds[starts] == SIGN)
    shouts = in_title & (on_its_line(has_second) * 2 > capitals)
    is_initials = has_second & ~shouts & ((width <= _LONGEST_INITIALS) | ~having(COMMON))
    in_known, known_goes_on = _known(passages, words, word_at, is_capital & (~is_stop | has_second))

    is_sure = is_capital & ~opens & ~in_title & (~is_stop | _among(words, "new first one may"))
    is_sure |= is_initials | in_known | _after(in_initials) | _before(in_initials) & ~is_stop
    seen = pair_keys(passages.owners[starts], words.keys)
    is_open = is_capital & ~is_sure & ~is_stop
    is_sure[is_open] = np.isin(seen[is_open], seen[is_sure])
    is_plain = (having(COMMON) | (parts == VERB) | (parts == OTHER)) & ~having(Trait.GIVEN_NAME)
    is_plain[is_open] |= np.isin(seen[is_open], seen[is_lower])
    is_open &= ~is_sure & ~is_plain
    is_listed = having(Trait.GIVEN_NAME) & is_capital
    is_given = is_listed & same_line
    is_full_name = is_given & _after(is_open | is_sure)
    could_be_first = is_open & (parts == LOWER_CASE) & same_line
    is_full_name |= could_be_first & _after((is_sure & ~in_known & ~is_initials) | is_listed)
    is_sure |= is_full_name | _before(is_full_name)
    is_open &= (parts == LOWER_CASE) | having(Trait.GIVEN_NAME)
    is_sure |= is_open & ~in_title & same_line & _after(is_sure)
    parts[is_sure | is_open] = CAPITALISED
    parts[in_initials] = DOT

    # A role or a date is no part of the name beside it, as it is in "Justice Department".
    is_apart = having(Trait.ROLE | Trait.DATE) & ~_before(is_given)
    is_apart &= ~(same_line & _after(having(Trait.BODY) & is_capital))
    in_name = is_sure & (in_known | ~is_apart)
    is_link = (parts == DOT) | _among(words, "de del da van von bin al")
    is_link |= _among(words, "of") & _before(having(Trait.BODY | Trait.LANDMARK))
    is_link &= _before(in_name & same_line) & _after(in_name)
    in_name |= is_link & same_line
    is_bound = known_goes_on | is_full_name | (_before(is_given) & is_initials)
    is_bound |= is_link | _after(is_link | having(Trait.BODY))
    goes_on = in_name & _after(in_name) & same_line & (is_bound | ~in_title)
    goes_on &= ~(having(Trait.PEOPLE) & _after(is_listed))
    pairs, could_go_on = seen + (_after(words.keys) >> 30), in_name & _after(in_name) & same_line
    goes_on[could_go_on] = np.isin(pairs[could_go_on], pairs[goes_on])  # as elsewhere in the text
    return Capitals(parts, np.where(is_sure, 1.0, 0.5 * is_open), is_lower, in_name, goes_on)


def _known(passages: Passages, words: Words, word_at: Array, may_end: Array) -> Array:
    """[2, words] Whether each is in a known name, and whether that name goes on."""
    capitalised = words.starts[has_capital(passages, words.starts, 0)]
    starts, stops, _ = known_names().find(passages, capitalised)
    first, last = word_at[starts], word_at[stops - 1]
    kept = may_end[last] & (words.stops[last] == stops)
    first, last, size = first[kept], last[kept], len(may_end) + 1
    begun = np.bincount(first, minlength=size)
    steps = [begun - np.bincount(end, minlength=size) for end in (last + 1, last)]
    return np.cumsum(steps, 1)[:, :-1] > 0


def _among(words: Words, listed: str) -> Array:
    return np.isin(words.keys, _keys(listed))


@cache
def _keys(listed: str) -> Array:
    return keys_of(listed.split())


def _before(values: Array) -> Array:
    """For each word, the value of the one before it."""
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def _after(values: Array) -> Array:
    return np.concatenate([values[1:], np.zeros_like(values[:1])])
