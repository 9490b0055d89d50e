"""A guess at whether a keyword is a person, an organisation or a place.

In order of trust: the known names, the words that it is made of, and those beside it in a text.
A wrong kind is worse than none, so weak or mixed signs give none.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from classifier.han import HAN
from classifier.ml.arrays import Array
from classifier.ml.keywords import lexicon
from classifier.ml.keywords.known_words import COMMON, Trait, listed, traits_of
from classifier.ml.keywords.spans import keys_of
from classifier.ml.text.characters import code_points

PERSON, ORGANISATION, PLACE = "person", "organisation", "place"
MOST_USES = 30  # of a name, that are looked at
_REACH = 30  # characters on each side
_ENOUGH = 2  # votes
# Of a Chinese name: its part of speech in the dictionary or -1, that of all but its ending, and
# rough log odds that its characters spell a Chinese person's name, and a foreign name.
_Facts = tuple[int, int, float, float]
_KNOWN = {Trait.PLACE: PLACE, Trait.ORGANISATION: ORGANISATION, Trait.PERSON: PERSON}
_LINKS = {"of", "for", "and", "the", "&", "de", "del", "da", "van", "von", "bin", "al"}
_WORD = re.compile(r"[^\s,]+")
_CAPITALISED = re.compile(r" ?[A-Z][a-z]")


def _any(words: str | Sequence[str]) -> str:
    return f"(?:{'|'.join(words.split() if isinstance(words, str) else words)})"


_JOBS = "教练 导演 演员 歌手 球星 选手 作家 记者 前锋 中场 后卫 门将 CEO · • ・"
_CHINESE_BODIES = _any(
    "公司 集团 银行 大学 学院 中学 小学 医院 研究院 研究所 科学院 协会 学会 委员会 基金会 俱乐部"
    " 联合会 法院 检察院 政府 证券 航空 电视台 日报 晚报 时报 通讯社 出版社 总局 管理局 公安局"
    " 总队 控股 股份 卫视 博物馆 大使馆"
)
_CHINESE_BODY = re.compile(rf".{{2}}{_CHINESE_BODIES}$")
_CHINESE_PLACE = re.compile(
    r"^.{2,6}(?:自治[区州县]|群岛|半岛|海峡|新区)$"
    r"|^.{2,3}(?<![股楼超城上夜车牛熊都节救入门反大小乡农新])[省市县镇村州岛]$"
)
_ALL_HAN = re.compile(rf"[{HAN}]+(?P<dotted>[·•・][{HAN}]+)*")
_LANDMARKS = (
    "省市县区镇村州洲岛山湖河湾港峡寺宫园城原江海峰川"  # the last four end people's names too
)
_ALSO_WORDS = "高金白黄马江石方万毛田钱叶周林余任向常文武牛龙康易温安齐夏秦唐苏罗雷段成包"
_SURNAMES = _ALSO_WORDS + (
    "王李张刘陈杨赵吴徐孙朱胡郭何郑梁谢宋许韩冯邓曹彭曾肖萧董袁潘于蒋蔡杜程魏吕丁沈姚卢姜崔钟谭陆"
    "汪范廖贾韦付傅邹孟熊邱尹薛闫阎侯史陶黎贺顾郝龚邵严覃戴莫孔汤施洪樊葛邢乔伍庞颜倪庄聂章鲁岳翟"
    "殷詹申欧耿关焦俞左柳甘祝宁尚符舒阮柯纪梅童凌毕季裴霍涂苗谷盛曲翁冉骆蓝游辛靳管柴蒙鲍喻祁蒲房"
    "滕屈饶解牟艾尤穆卓古吉缪简项连芦麦褚娄窦戚岑景党费卜冷晏席卫米柏宗瞿桂佟应臧闵苟邬甄阚郎朴"
)


class _Cue(NamedTuple):
    kind: str
    votes: int
    pattern: re.Pattern[str]


class _Cues(NamedTuple):
    before: list[_Cue]
    after: list[_Cue]
    # Most uses have no cue, which these tell at once.
    endings_before: tuple[str, ...]
    any_after: re.Pattern[str]


@cache
def _cues() -> _Cues:
    roles = _any([role.title() for role in listed(Trait.ROLE) if role.isascii()])
    jobs = [*(role for role in listed(Trait.ROLE) if not role.isascii()), *_JOBS.split()]
    endings = " ", "\n", "位于", "抵达", "前往", *jobs
    before = [
        (rf"\b(?:{roles}|Mr|Mrs|Ms|Dr|coach|spokesman|spokeswoman|actor|actress)\.? $", PERSON, 2),
        (rf"\b{_any([name.title() for name in listed(Trait.GIVEN_NAME)])} $", PERSON, 2),
        (rf"{_any(jobs)}$", PERSON, 2),
        (r"(?:位于|抵达|\b(?:near|northern|southern|eastern|western|downtown) )$", PLACE, 2),
        (r"\b(?:city|town|village|province|state|island|suburb|capital) of $", PLACE, 2),
        (r"(?:前往|\bin )$", PLACE, 1),
    ]
    after = [
        (r"先生|女士|夫妇|饰演|主演|去世|, \d\d,|,? who\b", PERSON, 2),
        (r"说|表示| (?:said|says|told)\b", PERSON, 1),
        (r"创始人|董事长|总裁|高管|旗下|公司|集团|财报|股价|股份|控股|CEO", ORGANISATION, 2),
        (r",? (?:[A-Z]\w+ )?(?:Inc|Corp|Corporation|Ltd|Co|PLC|LLC)\b", ORGANISATION, 2),
        (r"(?:['’]s)? (?:founder|chief executive|CEO|shares|employees)\b", ORGANISATION, 2),
        (r"[省市县](?![场值])|境内|警方|-based\b", PLACE, 2),
        (rf", {_any([*map(re.escape, listed(Trait.PLACE))])}(?:\.|,? [a-z(-])", PLACE, 1),
    ]
    return _Cues(
        [_Cue(kind, votes, re.compile(pattern)) for pattern, kind, votes in before],
        [_Cue(kind, votes, re.compile(pattern)) for pattern, kind, votes in after],
        endings,
        re.compile(_any([pattern for pattern, _, _ in after])),
    )


def guess_kinds(names: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Each name's kind, or "" for none of the three. Each has a text where it may stand."""
    keys = keys_of(names)
    of_chinese = iter(_facts_of_chinese(names, keys))
    words = {name: _WORD.findall(name) for name in names if not _is_chinese(name)}
    distinct = list({word for each in words.values() for word in each})
    of_words = traits_of(keys_of([word.rstrip(".") for word in distinct])).tolist()
    word_traits = dict(zip(distinct, of_words, strict=True))
    kinds = []
    for name, text, traits in zip(names, texts, traits_of(keys).tolist(), strict=True):
        facts = None if name in words else next(of_chinese)
        if traits & Trait.NAME and (kind := _of_known(name, traits)):
            kinds.append(kind)
        elif facts:
            kinds.append(_of_chinese(name, traits, facts, text))
        else:
            kinds.append(_of_spelt(name, [(word, word_traits[word]) for word in words[name]], text))
    return kinds


def _of_known(name: str, traits: int) -> str:
    """Who and apple are not WHO and Apple."""
    trait = next(trait for trait in _KNOWN if traits & trait)
    is_short = name.isascii() and (len(name) < 4 or name.islower())
    return _KNOWN[trait] if not is_short or name in listed(trait) else ""


def _of_spelt(name: str, words: list[tuple[str, int]], text: str) -> str:
    """`words` have their traits."""
    if not words or not all(word[0].isupper() or word in _LINKS for word, _ in words):
        return ""
    (_, first), (last_word, last) = words[0], words[-1]
    if re.search(r"\d|['’]s?$", last_word):
        return ""
    if len(words) > 1:
        head = next((words[n - 1][1] for n, w in enumerate(words) if w[0] in ("of", "for")), last)
        if (head | last) & Trait.BODY:
            return ORGANISATION
        if head & Trait.LANDMARK and not first & Trait.GIVEN_NAME:
            return PLACE
        is_team = last_word.endswith("s") and not last & (COMMON | Trait.TOPICAL)
        if is_team and (last & Trait.ORGANISATION or first & Trait.PLACE):
            return ORGANISATION
        others = Trait.DATE | Trait.PLACE | Trait.ORGANISATION | Trait.PEOPLE | Trait.ROLE
        if first & Trait.GIVEN_NAME and len(words) <= 3 and not last & others:
            return PERSON
    if last & (COMMON | Trait.PEOPLE | Trait.BODY) or (len(words) > 1 and first & COMMON):
        return ""
    is_word = len(words) == 1 and re.search(rf"\b{re.escape(name.lower())}\b", text)
    votes = _votes(name, text)
    if len(words) == 2 and not any(traits & ~Trait.GIVEN_NAME for _, traits in words):
        votes[PERSON] += 1 + (text.count(last_word) > text.count(name) >= text.count(words[0][0]))
    return "" if is_word else _elected(votes)


def _of_chinese(name: str, traits: int, facts: _Facts, text: str) -> str:
    part, stem, as_chinese, as_foreign = facts
    if traits & COMMON or part > lexicon.PROPER:
        return ""
    if _CHINESE_BODY.search(name):  # but 影视公司 is any that makes films
        is_any = stem > lexicon.PROPER
        return "" if is_any and (part < 0 or name.endswith("公司")) else ORGANISATION
    if not (spelling := _ALL_HAN.fullmatch(name)):
        return ""
    if spelling["dotted"]:
        return PERSON
    if part == lexicon.ORGANISATION and name[-1] in "局部院委会队厂社团军署所校厅行":
        return ORGANISATION
    if part == lexicon.PLACE and (len(name) == 2 or as_foreign > 0 or name[-1] in _LANDMARKS):
        return PLACE
    if _CHINESE_PLACE.search(name):
        return PLACE
    votes = _votes(name, text)
    if name[0] in _SURNAMES and name[-1] not in _LANDMARKS[:-4] and as_chinese > 0:
        votes[PERSON] += 1 + (as_chinese > (5 if name[0] in _ALSO_WORDS else 1))
    elif as_foreign > 0:  # as places and makes of car are spelt too
        votes[PERSON] += 1
    elif part != lexicon.PERSON:
        votes[PERSON] = 0  # 总统大选 names nobody
    return _elected(votes)


def _votes(name: str, text: str) -> dict[str, int]:
    """A weak cue votes once, however often it comes: firms have "said" after them too."""
    cues, met = _cues(), list[_Cue]()
    for start, stop in islice(_uses(name, text), MOST_USES):
        before, after = text[max(start - _REACH, 0) : start], text[stop : stop + _REACH]
        # If the name goes on, what stands before is about another word.
        if before.endswith(cues.endings_before) and not _CAPITALISED.match(after):
            met += [cue for cue in cues.before if cue.pattern.search(before)]
        if cues.any_after.match(after):
            met += [cue for cue in cues.after if cue.pattern.match(after)]
    votes = {PERSON: 0, ORGANISATION: 0, PLACE: 0}
    for place, cue in enumerate(met):
        if cue.votes >= _ENOUGH or cue not in met[:place]:
            votes[cue.kind] += cue.votes
    return votes


def _elected(votes: dict[str, int]) -> str:
    kind = max(votes, key=votes.__getitem__)
    return kind if votes[kind] >= _ENOUGH and 3 * votes[kind] > 2 * sum(votes.values()) else ""


def _uses(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the name stands, or its last word alone, as a person's does when it comes again."""
    for form in dict.fromkeys([name, name.rpartition(" ")[2]]):
        start = -1
        while (start := text.find(form, start + 1)) >= 0:
            yield start, start + len(form)


def _facts_of_chinese(names: Sequence[str], keys: Array) -> list[_Facts]:
    """Of those names that are Chinese."""
    if not (rows := [row for row, name in enumerate(names) if _is_chinese(name)]):
        return []
    known, names = lexicon.dictionary(), [names[row] for row in rows]
    numbers = map(known.index.number, (keys[rows], keys_of([name[:-2] for name in names])))
    parts, stems = (np.where(each >= 0, known.parts[each], -1) for each in numbers)
    codes, bounds = code_points(names)
    firsts, sizes = bounds[:-1], np.diff(bounds)
    spelling = known.spelling.take(codes, 0, mode="clip")
    spelling[firsts, 1, 1] = spelling[firsts, 1, 0]
    odds = spelling[:, 1:, 1] - known.in_words.take(codes, mode="clip")[:, None]
    chinese, foreign = np.add.reduceat(odds, firsts).T
    chinese += np.select([sizes == 2, sizes == 3], [3, 5], -99)
    return list(zip(*(each.tolist() for each in (parts, stems, chinese, foreign - 5)), strict=True))


def _is_chinese(name: str) -> bool:
    return "\u3400" <= name[:1] <= "\u9fff"
