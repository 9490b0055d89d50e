"""Which stored document each entry of a feed is.

Feeds repeat ids, reuse them and change them, and links likewise. So this is record linkage: id,
link, title, text and date each add to a pair's score where they agree, and take from it where they
differ. Where the evidence is even, the entry is new: a second document can be deleted, but an
overwritten one is lost.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from classifier.models.documents import digest_of

# What a field adds if it agrees, and takes if it differs.
WEIGHTS = {"id": (2, 1), "link": (2, 2), "title": (1, 1), "text": (3, 1), "date": (1, 2)}
TEXT_COMPARED = 1000
_PLACEHOLDERS = {"n/a", "null", "none", "undefined", "-"}
_SITE = re.compile(r"^https?://[^/?#]*", re.IGNORECASE)
_TRACKING = re.compile(r"[?&]utm_\w+=[^&#]*")


class Story(NamedTuple):
    """What an entry or a document is known by. A field that it lacks is empty."""

    id: str
    link: str  # Its digest.
    title: str
    text: str
    date: str


def story_of(id: str, link: str, title: str, text: str, date: datetime | None) -> Story:
    if date and timezone.is_naive(date):
        date = timezone.make_aware(date)
    id = "" if id.lower() in _PLACEHOLDERS else _path(id)
    link = f"{digest_of(path, ''):x}" if (path := _path(link)) else ""
    return Story(id, link, title, text[:TEXT_COMPARED], str(date.timestamp() if date else ""))


def is_recurrence(new: Story, old: Story) -> bool:
    """A daily notice may repeat itself in all but its id and date."""
    return all(a and b and a != b for a, b in ((new.id, old.id), (new.date, old.date)))


def match_stories(
    entries: Mapping[int, Story], stored: Mapping[str, Story], unchanged: Mapping[int, str]
) -> dict[int, str]:
    """The stored key of each entry that has one. No two changed entries get the same."""
    shared = _shared(set(entries.values())) | _shared(stored.values())
    if _ids_have_moved(entries.values(), stored.values(), shared):
        entries = {n: entry._replace(id="") for n, entry in entries.items()}
    holders = defaultdict(list)
    for key in stored.keys() - unchanged.values():
        for mark in _marks(stored[key]) - shared:
            holders[mark].append(key)
    pairs = [
        (-_score(entries[n], stored[key], shared), n, key)
        for n in entries.keys() - unchanged.keys()
        for key in {key for mark in _marks(entries[n]) for key in holders[mark]}
    ]
    keys, taken = dict(unchanged), set()
    for cost, n, key in sorted(pairs):
        if cost < 0 and n not in keys and key not in taken:
            keys[n] = key
            taken.add(key)
    return keys


def _path(address: str) -> str:
    """Sites move to https and to other names. A home page comes out empty: it names no story."""
    return _TRACKING.sub("", _SITE.sub("", address)).strip("/")


def _marks(story: Story) -> set[tuple[str, str]]:
    fields = story._asdict() | {"content": story.title + story.text}
    return {(name, value) for name, value in fields.items() if value}


def _shared(stories: Iterable[Story]) -> set[tuple[str, str]]:
    """The values that several stories have, and that so prove nothing."""
    counts = Counter(mark for story in stories for mark in _marks(story))
    return {mark for mark, count in counts.items() if count > 1}


def _ids_have_moved(
    entries: Collection[Story], stored: Collection[Story], shared: set[tuple[str, str]]
) -> bool:
    """Whether an id has passed from one story to another, as where a feed numbers its places."""
    old_ids, new_ids = ({story.id for story in each if story.id} for each in (stored, entries))
    id_with = {mark: story.id for story in stored for mark in _marks(story) - shared}
    return any(
        id_with[mark] != entry.id and (entry.id in old_ids or id_with[mark] in new_ids)
        for entry in entries
        for mark in (("title", entry.title), ("text", entry.text))
        if mark in id_with
    )


def _score(new: Story, old: Story, shared: set[tuple[str, str]]) -> int:
    if is_recurrence(new, old):
        return 0
    points = {}
    for name, one, other in zip(Story._fields, new, old, strict=True):
        gain, loss = WEIGHTS[name]
        if one and one == other:
            points[name] = 0 if (name, one) in shared else gain
        elif one and other and not (name in ("title", "text") and _is_edit(one, other)):
            points[name] = -loss
    if (new.title, new.text) == (old.title, old.text):
        # The whole content agrees, which counts even where the title is all there is.
        points |= {"title": 1, "text": 3 if new.text else 2}
    return sum(points.values())


def _is_edit(one: str, other: str) -> bool:
    """Whether most of the shorter one's runs of three characters are in the longer."""
    few, many = sorted(({t[i : i + 3] for i in range(len(t) - 2)} for t in (one, other)), key=len)
    return len(few & many) > len(few) / 2
