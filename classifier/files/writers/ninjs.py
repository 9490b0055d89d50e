"""IPTC's News in JSON. Version 3.0 is written, and versions 1 to 3 are read."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from classifier.errors import UserError, gettext_noop
from classifier.files.tables import cell_text
from classifier.files.text import html_to_text

Item = dict[str, Any]

STANDARD = {
    "name": "ninjs",
    "version": "3.0",
    "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.0.json#",
}
MEDIA_TOPICS = "http://cv.iptc.org/newscodes/mediatopic/"
_TOPIC_ADDRESS = re.compile(r"^https?://cv\.iptc\.org/newscodes/mediatopic/")
# An altId of this role has a field's NAME:KIND. A further field's entries have this rel, and NAME.
# The creator of automatic tags, by their origin.
CREATORS = {"model": "nbweb", "rule": "nbweb rule"}
FIELD_ROLE, FIELD_REL = "nbweb-field", "field:"
# The lists of named things, and their names before version 2.
_ENTRIES = {
    "subjects": "subject",
    "people": "person",
    "places": "place",
    "organisations": "organisation",
}
# The roles that hold the story, best first. A part with no role comes next, then any other.
_STORY_ROLES = ("main", "caption", "summary", "abstract", "")


# Where a keyword of each kind goes. All else is a subject.
LISTS = {"person": "people", "place": "places", "organisation": "organisations"}


class Entry(NamedTuple):
    """One of a document's tags. `rel` tells its field."""

    name: str
    code: str
    kind: str
    rel: str
    creator: str


def ninjs_item(
    uri: str, document: Mapping[str, Any], entries: Sequence[Entry], fields: Sequence[str]
) -> Item:
    """`document` has the columns of an export. Each of `fields` is "NAME:KIND"."""
    ids = {"nbweb": document["id"], "outside": document["outside_id"], "link": document["link"]}
    body = {"contentType": "text/plain", "value": document["text"]}
    item: Item = {
        "uri": uri,
        "standard": STANDARD,
        "type": "text",
        "contentCreated": document["date"].replace(" ", "T"),
        "headlines": document["title"] and [{"role": "main", "value": document["title"]}],
        "bodies": document["text"] and [body],
        "infoSources": document["source"] and [{"name": document["source"]}],
        "altIds": [{"role": role, "value": str(value)} for role, value in ids.items() if value],
    }
    item["altIds"] += [{"role": FIELD_ROLE, "value": field} for field in fields]
    for entry in entries:
        item.setdefault(LISTS.get(entry.kind, "subjects"), []).append(_subject(entry))
    return {key: value for key, value in item.items() if value}


def _subject(entry: Entry) -> dict[str, str]:
    name, code, _, rel, creator = entry
    scheme, _, number = code.partition(":")
    is_topic = scheme == "medtop" and number.isascii() and number.isdecimal()
    subject = {"name": name, "rel": rel, "literal": code, "creator": creator}
    subject["uri"] = MEDIA_TOPICS + number if is_topic else ""
    return {key: value for key, value in subject.items() if value}


def is_ninjs(record: Item) -> bool:
    marks = (
        "headlines",
        "bodies",
        "descriptions",
        "body_text",
        "body_html",
        "body_xhtml",
        "versioncreated",
    )
    # Superdesk, which many agencies run, writes "guid" for "uri".
    is_item = "uri" in record or {"guid", "versioncreated"} <= record.keys()
    return is_item and any(key.lower() in marks for key in record)


def withdrawal(record: Item) -> UserError | None:
    """Why an item must not be used, if its publisher says so."""
    status = record.get("pubStatus") or record.get("pubstatus")
    if status and str(status).lower() in ("canceled", "cancelled", "withheld"):
        template = gettext_noop("Its publisher has withdrawn the item (%(status)s).")
        return UserError(template, status=status)
    return None


def ninjs_record(item: Item) -> Item:
    """An item as a flat record."""
    item = {key.lower(): value for key, value in item.items()}
    uri = cell_text(item.get("uri") or item.get("guid"))
    ids = {cell_text(one.get("role")): one.get("value") for one in objects_in(item.get("altids"))}
    headlines = _story_first(item.get("headlines"))
    subjects, more = _subjects_and_fields(item, is_ours="nbweb" in ids)
    sources = objects_in(item.get("infosources") or item.get("infosource"))
    return {
        "id": ids.get("outside") or uri,
        "title": headlines[0].get("value") if headlines else item.get("headline"),
        "text": _text(item),
        "labels": list(filter(None, map(_label, subjects))),
        "date": item.get("firstcreated")
        or item.get("contentcreated")
        or item.get("versioncreated"),
        "link": ids.get("link") or (uri if uri.startswith("http") else ""),
        "source": sources[0].get("name") if sources else None,
        "byline": item.get("by") or item.get("byline"),
        "language": item.get("language"),
        # As in the other exports, so that the model's tags never come back as a person's.
        **({"tag_origin": _origin(subjects)} if "nbweb" in ids else {}),
        **more,
    }


def _origin(entries: list[Item]) -> str | None:
    creators = [entry.get("creator") for entry in entries]
    return next((origin for origin, name in CREATORS.items() if name in creators), None)


def _subjects_and_fields(item: Item, *, is_ours: bool) -> tuple[list[Item], Item]:
    """The first field's entries, and the columns for the others, as the other exports have them.

    Another publisher's people, places and organisations are a column each.
    """
    lists = {name: objects_in(item.get(name) or item.get(old)) for name, old in _ENTRIES.items()}
    if not is_ours:
        subjects = lists.pop("subjects")
        return subjects, {name: list(map(_label, each)) for name, each in lists.items() if each}
    ids = objects_in(item.get("altids"))
    kinds = [cell_text(one.get("value")) for one in ids if one.get("role") == FIELD_ROLE]
    fields: dict[str, list[Item]] = {kind.rpartition(":")[0]: [] for kind in kinds[1:]}
    first: list[Item] = []
    for entry in (entry for each in lists.values() for entry in each):
        before, _, name = cell_text(entry.get("rel")).partition(FIELD_REL)
        fields.get("" if before else name, first).append(entry)
    more: Item = {"field_kinds": kinds} if kinds else {}
    for name, entries in fields.items():
        more[f"fields.{name}"] = list(filter(None, map(_label, entries)))
        more[f"tag_origins.{name}"] = _origin(entries)
    return first, more


def objects_in(value: Any) -> list[Item]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _story_first(parts: Any) -> list[Item]:
    def rank(part: Item) -> int:
        role = cell_text(part.get("role")).lower().rpartition(":")[2]
        return _STORY_ROLES.index(role) if role in _STORY_ROLES else len(_STORY_ROLES)

    return sorted((part for part in objects_in(parts) if part.get("value")), key=rank)


def _text(item: Item) -> str:
    def flat(*keys: str) -> list[Item]:
        return [{"value": item[key], "type": key} for key in keys if item.get(key)]

    descriptions = _story_first(item.get("descriptions"))
    parts = [
        *_story_first(item.get("bodies")),
        *flat("body_text", "body_html", "body_xhtml"),
        *(part for part in descriptions if "credit" not in cell_text(part.get("role")).lower()),
        *flat("description_text", "description_html"),
    ]
    part = parts[0] if parts else {}
    text = cell_text(part.get("value"))
    is_html = any("html" in cell_text(value) for key, value in part.items() if key != "value")
    return html_to_text(text) if is_html else text


def topic_code(address: str) -> str:
    """A Media Topic's address as its code. Any other address stays."""
    return _TOPIC_ADDRESS.sub("medtop:", address)


def _label(subject: Item) -> str:
    """Its name or else its code, by which an import finds the label that has it."""
    address = topic_code(cell_text(subject.get("uri")))
    codes = (subject.get(key) for key in ("literal", "qcode", "code"))
    return cell_text(subject.get("name") or address or next(filter(None, codes), ""))
