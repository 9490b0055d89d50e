from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from classifier.access import has_page
from classifier.models import Field, Role

# Sections and their pages: the URL's name, the title, and the role that sees the link.
SECTIONS = [
    (
        _("Overview"),
        [
            ("project", _("Overview"), Role.VIEWER),
            ("coverage", pgettext_lazy("the page", "Coverage"), Role.VIEWER),
            ("history", _("History"), Role.VIEWER),
            ("jobs", _("Jobs"), Role.VIEWER),
        ],
    ),
    (_("Desk"), [("desk", _("Desk"), Role.EDITOR)]),
    (
        _("Documents"),
        [
            ("documents", _("Documents"), Role.VIEWER),
            ("datasets", _("Datasets"), Role.VIEWER),
            ("conflicts", _("Conflicts"), Role.EDITOR),
            ("feeds", _("Feeds"), Role.ADMIN),
            ("wordpress", _("WordPress"), Role.ADMIN),
        ],
    ),
    (
        _("Labels"),
        [
            ("labels", _("Labels"), Role.VIEWER),
            ("rules", _("Rules"), Role.VIEWER),
            ("explore", _("Explore"), Role.VIEWER),
        ],
    ),
    (
        _("Model"),
        [
            ("versions", _("Versions"), Role.VIEWER),
            ("words", _("Words"), Role.VIEWER),
            ("evaluations", _("Batch evaluation"), Role.VIEWER),
            ("auto-tagging", _("Auto-tagging"), Role.VIEWER),
        ],
    ),
    (
        _("Classify"),
        [
            ("classify", _("Classify a text"), Role.VIEWER),
            ("classify-file", _("Classify a file"), Role.VIEWER),
        ],
    ),
    (
        _("Settings"),
        [
            ("project-settings", _("Project"), Role.ADMIN),
            ("fields", _("Fields"), Role.ADMIN),
            ("members", _("Members"), Role.ADMIN),
            ("webhooks", _("Tags out"), Role.ADMIN),
        ],
    ),
]


# The pages that show the same whichever field is chosen.
OF_THE_PROJECT = {
    "history",
    "jobs",
    "datasets",
    "feeds",
    "wordpress",
    "fields",
    "members",
    "webhooks",
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    """What every template knows about the project at hand."""
    field: Field | None = getattr(request, "field", None)
    role: Role | None = getattr(request, "role", None)
    if not field or not role:
        return {}
    return {
        "project": field.project,
        # Not "field", which in a template is a form's.
        "tag_field": field,
        "can_edit": role >= Role.EDITOR,
        "can_admin": role >= Role.ADMIN,
        "menu": lambda: _menu(field, role, request),
    }


def _menu(field: Field, role: Role, request: HttpRequest) -> list[dict[str, Any]]:
    """The current page is the one whose address is the longest start of the path."""
    sections: list[dict[str, Any]] = []
    for title, pages in SECTIONS:
        links = [
            {"name": name, "title": page_title, "url": reverse(name, args=[field.address])}
            for name, page_title, needed in pages
            if has_page(field, name)
            and role >= needed
            and (name != "fields" or len(field.project.all_fields) > 1)
        ]
        if links:
            sections.append({"title": title, "url": links[0]["url"], "links": links})
    above = [
        (section, link)
        for section in sections
        for link in section["links"]
        if iri_to_uri(request.path).startswith(link["url"])
    ]
    for entry in max(above, key=lambda pair: len(pair[1]["url"]), default=()):
        entry["current"] = True
        if "name" in entry and entry["name"] not in OF_THE_PROJECT:
            entry["fields"] = _switcher(field, entry["name"], request)
    return sections


def _switcher(field: Field, page: str, request: HttpRequest) -> list[tuple[Field, str]]:
    """The same page in each field. With one field there is nothing to choose."""
    fields, match, ids = field.project.all_fields, request.resolver_match, []
    # A document is in every field. A label or a version is not, so its page leads to the list.
    if match and match.url_name == "document":
        page, ids = "document", [match.kwargs["document_id"]]
    return [
        (one, reverse(page, args=[one.address, *ids]))
        for one in fields
        if len(fields) > 1 and has_page(one, page)
    ]
