"""Documents as items of IPTC's News in JSON, version 3.0."""

from collections.abc import Mapping
from typing import Any

STANDARD = {
    "name": "ninjs",
    "version": "3.0",
    "schema": "http://www.iptc.org/std/ninjs/ninjs-schema_3.0.json#",
}
MEDIA_TOPICS = "http://cv.iptc.org/newscodes/mediatopic/"


def ninjs_item(uri: str, document: Mapping[str, Any], codes: Mapping[str, str]) -> dict[str, Any]:
    """`document` has the columns of an export. `codes` has each label's code, by its name."""
    ids = {"nbweb": document["id"], "outside": document["outside_id"], "link": document["link"]}
    creator = "nbweb" if document["tag_origin"] == "model" else document["tagged_by"]
    body = {"contentType": "text/plain", "value": document["text"]}
    item = {
        "uri": uri,
        "standard": STANDARD,
        "type": "text",
        "contentCreated": document["date"].replace(" ", "T"),
        "headlines": document["title"] and [{"role": "main", "value": document["title"]}],
        "bodies": document["text"] and [body],
        "subjects": [_subject(name, codes[name], creator) for name in document["labels"]],
        "infoSources": document["source"] and [{"name": document["source"]}],
        "altIds": [{"role": role, "value": str(value)} for role, value in ids.items() if value],
    }
    return {key: value for key, value in item.items() if value}


def _subject(name: str, code: str, creator: str) -> dict[str, str]:
    scheme, _, number = code.partition(":")
    is_topic = scheme == "medtop" and number.isascii() and number.isdecimal()
    subject = {"name": name, "rel": "about", "literal": code, "creator": creator}
    subject["uri"] = MEDIA_TOPICS + number if is_topic else ""
    return {key: value for key, value in subject.items() if value}
