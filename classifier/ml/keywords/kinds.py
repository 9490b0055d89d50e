"""A guess at whether a keyword is a person, an organisation or a place.

In order of trust: how the name ends, the words beside it in a text, and how it is spelt.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from classifier.ml.keywords import lexicon
from classifier.ml.keywords.spans import keys_of

PERSON, ORGANISATION, PLACE = "person", "organisation", "place"


def _any(words: str) -> str:
    return f"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})"


_ROLES = _any(
    "创始人 董事长 总裁 总经理 总统 总理 首相 主席 部长 外长 省长 市长 书记 校长 院长 教授 发言人"
    " 主帅 教练 导演 演员 歌手 球星 选手 作家 记者 CEO"
)
_TITLES = _any(
    "Mr Mrs Ms Dr Sir President Minister Secretary Senator Sen Rep Gov Governor Judge Professor"
    " King Queen Prince Pope coach spokesman spokeswoman executive director actor actress singer"
)
_BODIES = _any(
    "Inc Corp Corporation Co Ltd LLC PLC Group Company Bank University College Institute School"
    " Ministry Department Agency Commission Committee Council Association Union Party Court"
    " Organization Organisation Foundation Airlines Motors Securities Technologies FC Nations"
    " Congress Senate Parliament Reserve Museum Hospital Times"
)
_PLACES = _any(
    "Africa America Asia Europe Middle_East Afghanistan Argentina Australia Bangladesh Brazil"
    " Britain Canada China Egypt England France Germany Greece India Indonesia Iran Iraq Ireland"
    " Israel Italy Japan Kenya Korea Libya Malaysia Mexico Netherlands New_Zealand Nigeria Pakistan"
    " Philippines Poland Russia Saudi_Arabia Scotland Singapore Spain Sweden Switzerland Syria"
    " Taiwan Thailand Turkey UK US U.S Ukraine United_Kingdom United_States Vietnam Wales Beijing"
    " Berlin California Hong_Kong London Los_Angeles Moscow New_York Paris Shanghai Shenzhen Texas"
    " Tokyo Washington City County Province Island Islands River Valley Street Boulevard Square"
)
_CHINESE_BODIES = _any(
    "公司 集团 银行 大学 学院 中学 医院 研究院 研究所 协会 委员会 基金会 俱乐部 法院 检察院 政府"
    " 证券 航空 电视台 日报 通讯社 组织"
)
_MONTHS = _any(
    "January February March April May June July August September October November December"
)
_ENDINGS = {
    ORGANISATION: rf"(?:..{_CHINESE_BODIES}|\w {_BODIES}\.?)$|^{_BODIES} (?:of|for) ",
    PLACE: rf"..(?<![股楼超城上夜车牛熊都])(?:省|市|县|自治区|自治州|群岛)$|\b{_PLACES}$",
}
_BEFORE = {
    PERSON: rf"(?:{_ROLES}|\b{_TITLES}\.? )$",
    PLACE: r"(?:位于|抵达|前往|\b(?:in|near|across|northern|southern|eastern|western) )$",
}
_AFTER = {
    PERSON: r"先生|女士|夫妇|饰演|主演|去世|, \d\d,|,? who\b| (?:said|says|told)\b",
    ORGANISATION: (
        r"创始人|董事长|总裁|高管|员工|旗下|公司|集团|总部|财报|股价|CEO"
        rf"|(?:['’]s)? (?:founder|chief executive|CEO|shares|employees|{_BODIES})\b"
    ),
    PLACE: r"[省市县](?![场值])|总统|总理|首相|境内|警方|-based\b",
}
_SURNAME_ODDS = -12.5  # in the dictionary's model of Chinese names
_PARTS = {lexicon.PERSON: PERSON, lexicon.ORGANISATION: ORGANISATION, lexicon.PLACE: PLACE}
_REACH = 20  # characters on each side
MOST_USES = 30  # of a name, that are looked at


def guess_kinds(names: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Each name's kind, or "" for none of the three. Each has a text where it may stand."""
    return [_guess(*each) for each in zip(names, _listed_parts(names), texts, strict=True)]


def _guess(name: str, part: int | None, text: str) -> str:
    for kind, ending in _ENDINGS.items():
        if re.search(ending, name):
            return kind
    is_name = name[:1].isupper() or (_is_chinese(name) and (part is None or part <= lexicon.PROPER))
    if not is_name or re.fullmatch(_MONTHS, name):
        return ""
    votes: Counter[str] = Counter()
    if part in _PARTS and (part != lexicon.PERSON or _could_be_a_person(name)):
        votes[_PARTS[part]] = 2 if part == lexicon.PERSON else 3
    for start, stop in islice(_uses(name, text), MOST_USES):
        before, after = text[max(start - _REACH, 0) : start], text[stop : stop + _REACH]
        if re.match(r" ?[A-Z][a-z]|['’]s", after) and not re.match(_AFTER[ORGANISATION], after):
            continue  # what stands before is about another word
        for kind, cue in _BEFORE.items():
            votes[kind] += 4 * bool(re.search(cue, before))
        for kind, cue in _AFTER.items():
            # "美国总统" names a place, but "美国公司" does not name a firm.
            if kind != ORGANISATION or part != lexicon.PLACE:
                votes[kind] += 3 * bool(re.match(cue, after))
    if "·" in name:
        votes[PERSON] += 3
    return next((kind for kind, count in votes.most_common(1) if count), "")


def _uses(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the name stands, or its last word alone, as a person's does when it comes again."""
    for form in dict.fromkeys([name, name.rpartition(" ")[2]]):
        start = -1
        while (start := text.find(form, start + 1)) >= 0:
            yield start, start + len(form)


def _listed_parts(names: Sequence[str]) -> list[int | None]:
    if not any(map(_is_chinese, names)):
        return [None] * len(names)
    known = lexicon.dictionary()
    numbers = known.index.number(keys_of(names)).tolist()
    return [int(known.parts[number]) if number >= 0 else None for number in numbers]


def _could_be_a_person(name: str) -> bool:
    """The dictionary calls many a common word a person's name."""
    spelling = lexicon.dictionary().spelling.take([*map(ord, name)], 0, mode="clip")
    has_surname = len(name) <= 3 and spelling[0, 1, 0] > _SURNAME_ODDS + 3 * (len(name) == 2)
    return bool(has_surname or spelling[:, 2, 1].min() > -7)


def _is_chinese(name: str) -> bool:
    return "\u3400" <= name[:1] <= "\u9fff"
