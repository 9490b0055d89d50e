"""Keywords that are probably one, written in two ways."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from classifier.han import HAN
from classifier.ml.text.characters import KIND_BITS, character_table, code_points

_WORD = re.compile(r"[^\W_]+[+#]*")
_FORMALITY = re.compile(
    r"^the |(?: s| inc| corp| corporation| co| ltd| llc| plc| group| company)+$"
    r"|(?<=\w\w)(?:(?:股份)?(?:有限)?公司|集团|俱乐部|足球队|[省市县队])$"
)
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:(?<![sui])s|(?<=ss|ch|sh)es|(?<=x)es)\b")
_DECIMAL = re.compile(r"(?<=\d)\W+(?=\d)")
_LONG_WORD = re.compile(r"[a-z]{6,}")
_HAN_RUN = re.compile(rf"[{HAN}]{{3,}}")


def near_duplicate_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of places in `names`, the earlier first, in order. It takes time in step with them.

    They differ only in script, spacing, marks, a plural, a word such as 公司 or Inc, Han
    characters that sound the same, or one letter of a long word.
    """
    plain = [_plain(name) for name in _folded(names)]
    alike = defaultdict(list)
    for place, name in enumerate(plain):
        if name:
            alike[_HAN_RUN.sub(_sounds, _singular(name).replace(" ", ""))].append(place)
    pairs = {(group[0], other) for group in alike.values() for other in group[1:]}
    return sorted(pairs.union(_one_letter_apart(plain, [name.islower() for name in names])))


def _folded(names: Sequence[str]) -> list[str]:
    codes, bounds = code_points(names)
    table = character_table()
    codes = np.where(codes < len(table), table.take(codes, mode="clip") >> KIND_BITS, codes)
    text = codes.tobytes().decode("utf-32-le", "surrogatepass")
    return [text[start:stop] for start, stop in pairwise(bounds.tolist())]


def _plain(name: str) -> str:
    return _FORMALITY.sub("", " ".join(_WORD.findall(_DECIMAL.sub("点", name))))


def _singular(name: str) -> str:
    return _PLURAL.sub("", f"{name} ".replace("ies ", "y ").replace("ie ", "y "))


def _sounds(run: re.Match[str]) -> str:
    return "".join(map(_sound, run[0]))


@cache
def _sound(character: str) -> str:
    from pypinyin import lazy_pinyin

    return f"<{lazy_pinyin(character)[0]}>"


def _one_letter_apart(names: Sequence[str], common: list[bool]) -> Iterable[tuple[int, int]]:
    """Two such names are the same once each has lost one letter, or none."""
    # Short common words that are a letter apart are mostly different words: present, prevent.
    shortest = [10 if is_common else 7 for is_common in common]
    each = enumerate(map(_less_a_letter, names, shortest))
    hashed = ((hash(form), place) for place, forms in each for form in forms)
    forms = np.fromiter(hashed, np.dtype((np.int64, 2)))
    hashes, places = forms[np.argsort(forms[:, 0], kind="stable")].T
    same = np.flatnonzero((hashes[1:] == hashes[:-1]) & (places[1:] != places[:-1]))
    return zip(places[same].tolist(), places[same + 1].tolist(), strict=True)


def _less_a_letter(name: str, shortest: int) -> Iterator[str]:
    for word in _LONG_WORD.finditer(name):
        yield name
        if len(word[0]) >= shortest:
            for place in range(word.start() + 2, word.end() - 1):
                yield name[:place] + name[place + 1 :]
