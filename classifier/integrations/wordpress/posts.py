"""Posts as documents, and a person's change of terms as their tags."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from classifier.bulk import insert_rows
from classifier.datasets.posting import NewDocument, add_documents
from classifier.errors import gettext_noop
from classifier.events import TAGGED_IN_WORDPRESS, record
from classifier.files import limits
from classifier.files.text import html_to_text, plain_text
from classifier.files.wordpress import post_text
from classifier.integrations.wordpress.authorship import (
    confirm_own_write,
    note_unverified,
    unverified_origins,
)
from classifier.integrations.wordpress.client import Client, RemotePost
from classifier.integrations.wordpress.terms import Meaning, meanings, read_terms
from classifier.integrations.wordpress.uploaded import take_over_uploaded
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.runner import Progress
from classifier.models import (
    Document,
    Event,
    Field,
    Origin,
    Taxonomy,
    WordPressPost,
    WordPressSite,
    WordPressWrite,
)
from classifier.projects.announcing import announce_deleted, announce_restored
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import set_tags

State = WordPressWrite.State
Terms = Mapping[int, Meaning]
Unverified = Mapping[tuple[int, str], str]

WITHDRAWN = gettext_noop("Deleted documents whose posts are gone or hidden in %(name)s: %(count)s")
# WordPress keeps whole seconds, so a post that was just saved may change again under one stamp.
JUST_SAVED = timedelta(minutes=1)
MAX_TITLE_LENGTH = 10_000


def is_wanted(site: WordPressSite, post: RemotePost) -> bool:
    if (post.protected or post.status == "private") and not site.takes_private:
        return False
    is_draft = post.status in ("draft", "pending", "future")
    return site.takes_drafts if is_draft else post.status in ("publish", "private")


def changed_ids(site: WordPressSite, summaries: Collection[RemotePost]) -> set[int]:
    rows, closed = _rows(site, [post.id for post in summaries])

    def has_changed(post: RemotePost) -> bool:
        row = rows.get(post.id)
        if not row or row.withdrawn:
            return is_wanted(site, post)
        return not is_wanted(site, post) or (row.stamp, row.terms) != (_stamp(post), post.terms)

    return {post.id for post in summaries if post.id not in closed and has_changed(post)}


def read_posts(
    site: WordPressSite, client: Client, ids: Collection[int], progress: Progress
) -> None:
    posts = client.whole_posts(ids)
    take_in(site, client, posts, progress, gone=set(ids).difference(post.id for post in posts))


def take_in(
    site: WordPressSite,
    client: Client,
    posts: Collection[RemotePost],
    progress: Progress,
    gone: Collection[int] = (),
) -> None:
    """Bring the documents of these whole posts up to date, all in one transaction."""
    if not posts and not gone:
        return
    wanted = {post.id: post for post in posts if is_wanted(site, post)}
    unwanted = [*gone, *(post.id for post in posts if post.id not in wanted)]
    take_over_uploaded(site, wanted.values(), progress)
    terms = _terms_involved(site, client, wanted)
    authors = client.authors({post.author for post in wanted.values()})
    contents = {pk: _content(site, post, authors) for pk, post in wanted.items()}
    with transaction.atomic():
        progress.hold()
        _withdraw(site, unwanted)
        rows, closed = _rows(site, wanted)
        known = [row for pk, row in rows.items() if pk not in closed]
        _bring_back(site, known)
        # A post that was emptied keeps its last text.
        filled = {pk: one for pk, one in contents.items() if one and pk not in closed}
        fields = _fitted_fields(site, [wanted[pk] for pk in wanted.keys() - closed], terms)
        unverified = unverified_origins(site, wanted.values())
        new = [pk for pk in filled if pk not in rows]
        for pk in new:
            filled[pk].fields = {
                fields[taxonomy].name: list(_labels(ids, terms).values())
                for taxonomy, ids in wanted[pk].terms.items()
                if (pk, taxonomy) not in unverified
            }
        ids = dict(zip(filled, add_documents(site.dataset, filled.values(), None), strict=True))
        _add_rows(site, {ids[pk]: wanted[pk] for pk in new}, terms, unverified)
        _follow_terms(site, fields, known, wanted, terms, unverified)
        for row in known:
            post = wanted[row.remote_id]
            note_terms(row, post.terms, terms)
            row.stamp, row.withdrawn = _lasting_stamp(post), False
            row.save(update_fields=["stamp", "terms", "unmapped", "withdrawn"])
        if site.has_archive and any(any(filled[pk].fields.values()) for pk in new):
            _record_tags(site)


def _add_rows(
    site: WordPressSite, posts: Mapping[int, RemotePost], terms: Terms, unverified: Unverified
) -> None:
    """`posts` are by their documents' ids."""
    rows, labelled = [], {pk for pk, term in terms.items() if term.label}
    for pk, post in posts.items():
        held = post.terms
        unmapped = [one for ids in held.values() for one in ids if one not in labelled]
        rows.append((pk, post.id, _lasting_stamp(post), held, unmapped))
    columns = ("document_id", "remote_id", "stamp", "terms", "unmapped")
    ids = insert_rows(WordPressPost, columns, rows, site_id=site.pk, revision=0)
    for pk, post in zip(ids, posts.values(), strict=True):
        for taxonomy, now in post.terms.items() if unverified else ():
            if (origin := unverified.get((post.id, taxonomy))) and labelled.intersection(now):
                row = WordPressPost(pk=pk, site=site, terms={taxonomy: []})
                note_unverified(row, taxonomy, now, origin)


def note_terms(row: WordPressPost, now: dict[str, list[int]], terms: Terms) -> None:
    """A term that came without a label stays unmapped, since the document never got one."""
    before = {pk for ids in row.terms.values() for pk in ids}
    row.unmapped = [
        pk
        for ids in now.values()
        for pk in ids
        if pk in row.unmapped or (pk not in before and not _labels([pk], terms))
    ]
    row.terms = now


def _rows(site: WordPressSite, ids: Collection[int]) -> tuple[dict[int, WordPressPost], set[int]]:
    """Also the ids of those whose documents a person has deleted or erased, which stay so."""
    rows = {row.remote_id: row for row in site.posts.filter(remote_id__among=ids)}
    documents = Document.objects.filter(pk__among=[row.document_id for row in rows.values()])
    deletions = documents.values_list("pk", "deleted_in__template")
    kept = {pk for pk, deletion in deletions if deletion in (None, WITHDRAWN)}
    return rows, {pk for pk, row in rows.items() if row.document_id not in kept}


def _stamp(post: RemotePost) -> str:
    """A scheduled post goes out with no new time of change."""
    return f"{post.status} {post.modified_gmt}"[:60]


def _lasting_stamp(post: RemotePost) -> str:
    saved = post.saved_at
    return "" if saved and abs(timezone.now() - saved) < JUST_SAVED else _stamp(post)


def _content(
    site: WordPressSite, post: RemotePost, authors: Mapping[int, str]
) -> NewDocument | None:
    title = html_to_text(post.title.replace("\0", ""))[:MAX_TITLE_LENGTH]
    text = post_text(post.content.replace("\0", ""))[: limits.MAX_TEXT_CHARACTERS - len(title)]
    if not plain_text(title) and not plain_text(text):
        return None
    extra = {"author": authors.get(post.author, ""), "status": post.status}
    return NewDocument(
        text,
        title,
        date=post.dated_at,
        link=post.link,
        source=site.dataset.name,
        outside_id=str(post.id),
        extra={name: value for name, value in extra.items() if value},
    )


def _terms_involved(site: WordPressSite, client: Client, posts: Mapping[int, RemotePost]) -> Terms:
    """Asks the site for new terms, and for those that a post has lost: they may be deleted."""
    before = dict(site.posts.filter(remote_id__among=posts).values_list("remote_id", "terms"))
    involved: set[int] = set()
    for taxonomy in Taxonomy.values:
        now = {pk: set(post.terms[taxonomy]) for pk, post in posts.items()}
        held = {term for ids in now.values() for term in ids}
        lost = {term for pk, had in before.items() for term in set(had[taxonomy]) - now[pk]}
        known = site.terms.filter(remote_id__among=held).values_list("remote_id", flat=True)
        read_terms(site, client, taxonomy, lost | held.difference(known))
        involved |= held | lost
    return meanings(site, involved)


def _labels(ids: Iterable[int], terms: Terms) -> dict[int, str]:
    """Their names, by id."""
    return dict(label for pk in ids if pk in terms and (label := terms[pk].label))


def _fitted_fields(site: WordPressSite, posts: list[RemotePost], terms: Terms) -> dict[str, Field]:
    """As with an upload, a field takes several labels once a post has several."""
    if any(len(_labels(post.categories, terms)) > 1 for post in posts):
        Field.objects.filter(pk=site.category_field_id, multi_label=False).update(multi_label=True)
    project = site.dataset.project
    vars(project).pop("all_fields", None)
    by_id = {field.pk: field for field in project.all_fields}
    return {taxonomy: by_id[field.pk] for taxonomy, field in site.fields.items()}


def _follow_terms(
    site: WordPressSite,
    fields: Mapping[str, Field],
    rows: list[WordPressPost],
    posts: Mapping[int, RemotePost],
    terms: Terms,
    unverified: Unverified,
) -> None:
    """A person's change in WordPress becomes the document's tags, whatever it had."""

    def chosen(ids: Iterable[int]) -> set[int]:
        return {pk for pk in ids if pk in terms and not terms[pk].is_default}

    wanted: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for row in rows:
        for taxonomy, now in posts[row.remote_id].terms.items():
            had = set(row.terms[taxonomy])
            # `terms` has all that the post holds or has lost, unless the site deleted them.
            if chosen(now) != chosen(had) and not confirm_own_write(row, taxonomy, now):
                mapped = {pk for pk in now if _labels([pk], terms)}
                row.unmapped = [pk for pk in {*row.unmapped, *now} if pk not in mapped]
                writes = row.writes.filter(taxonomy=taxonomy)
                writes.filter(state__in=WordPressWrite.UNCONFIRMED).delete()
                writes.exclude(state=State.UNDONE).update(state=State.SUPERSEDED)
                if origin := unverified.get((row.remote_id, taxonomy)):
                    note_unverified(row, taxonomy, now, origin)
                else:
                    wanted[taxonomy][row.document_id] = sorted(_labels(now, terms))
    event = None
    for taxonomy, given in wanted.items():
        field = fields[taxonomy]
        present = label_ids_by_document(field, given)
        documents = Document.objects.in_field(field).filter(pk__among=given)
        for pk in documents.tagged_by_people().values_list("pk", flat=True):
            if present.get(pk, []) == given[pk]:
                del given[pk]
        if given:
            event = event or _record_tags(site)
            # As a decision, so that the model does not put back what the person took away.
            set_tags(event, field, given, Origin.IMPORTED, decided=True)


def _record_tags(site: WordPressSite) -> Event:
    dataset = site.dataset
    return record(dataset.project, None, Event.Kind.TAGS, TAGGED_IN_WORDPRESS, name=dataset.name)


def _withdraw(site: WordPressSite, ids: Collection[int]) -> None:
    rows, dataset = site.posts.filter(remote_id__among=ids, withdrawn=False), site.dataset
    documents = Document.objects.filter(pk__in=rows.values("document_id"), deleted_in=None)
    if shown := list(documents.values_list("pk", flat=True)):
        kind = Event.Kind.DOCUMENTS
        event = record(dataset.project, None, kind, WITHDRAWN, name=dataset.name, count=len(shown))
        documents.update(deleted_in=event)
        announce_deleted(dataset.project, shown)
    rows.update(withdrawn=True)


def _bring_back(site: WordPressSite, rows: list[WordPressPost]) -> None:
    if ids := [row.document_id for row in rows if row.withdrawn]:
        project = site.dataset.project
        Document.objects.filter(pk__among=ids).update(deleted_in=None)
        template = gettext_noop("Put back documents whose posts are back in %(name)s: %(count)s")
        record(
            project, None, Event.Kind.DOCUMENTS, template, name=site.dataset.name, count=len(ids)
        )
        announce_restored(project, ids)
        start_scoring(project)
