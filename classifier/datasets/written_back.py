"""The tags that nbweb wrote to a WordPress site, when they return in an export of that site."""

from collections import defaultdict
from functools import cached_property

from django.db.models import OuterRef, Subquery

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.fields import ORIGIN_PREFIX
from classifier.files.rows import Row
from classifier.files.text import label_key
from classifier.files.wordpress import EXPORT_COLUMNS, bare_address
from classifier.models import Document, Origin, Taxonomy, WordPressSite, WordPressWrite
from classifier.models.documents import AUTOMATIC

UNRECORDED = gettext_noop(
    "After a restore, nbweb must read %(name)s again to tell its own tags there from people's. "
    "Resume the project “%(project)s” or disconnect the site, then import again."
)


class WrittenBack:
    """By any project here. Only exports count: people may have checked another file's labels."""

    def origins(self, row: Row) -> dict[str, str]:
        """The origin of each term that was added to the row's post by no person, by its key."""
        if tuple(row.header[: len(EXPORT_COLUMNS)]) != EXPORT_COLUMNS:
            return {}
        cells = dict(zip(EXPORT_COLUMNS, row.cells, strict=False))
        link = bare_address(cells["link"] or "")
        found = self._added.get(link, {})
        for site in self._sites:
            if link.startswith(f"{bare_address(site.url)}/"):
                if site.unrecorded_since and site.sealed_password:
                    dataset = site.dataset
                    raise UserError(UNRECORDED, name=dataset.name, project=dataset.project.name)
                # The link may have changed since the post was last read.
                found = found | self._added.get((site.pk, cells["post_id"]), {})
        return found

    @cached_property
    def _sites(self) -> list[WordPressSite]:
        sites = WordPressSite.objects.filter(dataset__project__deleted=False)
        return list(sites.select_related("dataset__project"))

    @cached_property
    def _added(self) -> dict[object, dict[str, str]]:
        """By the post's link, and by its site and id."""
        added: dict[object, dict[str, str]] = defaultdict(dict)
        links = Document.objects.filter(pk=OuterRef("post__document_id")).values("link")
        columns = ("post__remote_id", "link", "origin", "old_terms", "new_terms")
        for site in self._sites:
            writes = site.writes.filter(origin__in=[*AUTOMATIC, WordPressWrite.UNKNOWN])
            names = dict(site.terms.values_list("remote_id", "name"))
            rows = writes.annotate(link=Subquery(links)).values_list(*columns)
            for post_id, link, origin, old, new in rows:
                keys = [label_key(names[pk]) for pk in new if pk in names and pk not in old]
                origins = dict.fromkeys(keys, origin if origin in AUTOMATIC else Origin.MODEL)
                added[site.pk, str(post_id)] |= origins
                if link:
                    added[bare_address(link)] |= origins
        return added


def origin_among(origins: dict[str, str], names: list[str]) -> str | None:
    return next(filter(None, map(origins.get, map(label_key, names))), None)


def note_in_kept_columns(row: Row, origins: dict[str, str]) -> None:
    """For the day that such a column becomes a field."""
    for column in row.extra.keys() & Taxonomy.values:
        cell = label_key(row.extra[column])
        if origin := next((origins[key] for key in origins if key in cell), None):
            row.extra[ORIGIN_PREFIX + column] = origin
