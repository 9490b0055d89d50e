"""Taking a desk's own list of keywords into a field. It only adds, so it may be taken twice."""

from collections import Counter, defaultdict
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from classifier import storage
from classifier.bulk import batches, give_way, insert_rows
from classifier.datasets.uploads import store_source
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import limits
from classifier.files.keyword_lists import Listed, read_keywords
from classifier.files.rows import Source
from classifier.files.text import label_key
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Event, Field, Job, KeywordPair, Label
from classifier.projects import keywords, labels
from classifier.versions.requests import start_training

KEYWORD_LIST = JobKind(
    "keyword-list", gettext_noop("Adding a list of keywords"), concurrency_key="keywords-{field}"
)
ROWS_AT_ONCE = 5000


def start_keyword_list(field: Field, user: User, source: Source) -> Job:
    arguments = {"upload": store_source(field.project, source), "name": source.name}
    return start_job(KEYWORD_LIST, field, user, arguments)


def add_keyword_list(job: Job, progress: Progress) -> dict[str, Any]:
    field, counts = job.field, Counter[str]()
    with storage.local_path(job.arguments["upload"]) as path:
        listed = read_keywords(Source(job.arguments["name"], path))
    _check_room(field, listed)
    before = Label.objects.listed(field).count()
    for place, batch in enumerate(batches(listed, ROWS_AT_ONCE)):
        progress(place * ROWS_AT_ONCE / len(listed))
        with transaction.atomic():
            counts.update(_add(field, batch))
        give_way()
    added = Label.objects.listed(field).count() - before
    with transaction.atomic():
        template = gettext_noop("Took %(rows)s keywords from %(name)s, of which %(count)s are new")
        name = job.arguments["name"]
        record(
            field, job.user, Event.Kind.LABELS, template, rows=len(listed), name=name, count=added
        )
        start_training(field, job.user, after_upload=True)
        url = f"{reverse('labels', args=[field.address])}?list={job.pk}"
        return progress.finish({"url": url, "rows": len(listed), "added": added, **counts})


def _check_room(field: Field, listed: list[Listed]) -> None:
    known = set(field.labels.filter(pending_in=None).values_list("key", flat=True))
    new = {label_key(row.name) for row in listed} - known
    if (count := len(new) + Label.objects.active(field).count()) > limits.MAX_KEYWORDS:
        template = gettext_noop("There are %(count)s keywords, and a field can have %(most)s.")
        raise UserError(template, count=count, most=limits.MAX_KEYWORDS)


def _add(field: Field, rows: list[Listed]) -> dict[str, int]:
    labels.take_turn(field)
    found = keywords.find_or_add(field, [row.name for row in rows])
    by_kind = defaultdict(list)
    for row in rows:
        by_kind[row.kind].append(found[row.name].pk)
    for kind, ids in by_kind.items():
        said = {} if kind is None else {"keyword_kind": kind, "kind_is_guess": False}
        Label.objects.filter(pk__among=ids).update(on_list=True, **said)

    others = [
        (found[row.name].pk, name, label_key(name)) for row in rows for name in row.other_names
    ]
    holders: dict[str, int] = {}
    for keys in batches({key for _, _, key in others}):
        taken = field.labels.filter(key__in=keys).values_list("key", "pk", "merged_into")
        holders |= {key: target or pk for key, pk, target in taken}
    new, clashes = [], set()
    for pk, name, key in others:
        if key not in holders:
            holders[key] = pk
            new.append((pk, name, key))
        elif holders[key] != pk:
            clashes.add(tuple(sorted([pk, holders[key]])))
    insert_rows(Label, ("merged_into_id", "name", "key"), new, field_id=field.pk)
    # Merging moves tags for good, so that is left to a person.
    pairs = (KeywordPair(field=field, one_id=a, other_id=b, from_list=True) for a, b in clashes)
    KeywordPair.objects.bulk_create(pairs, ignore_conflicts=True)
    return {"other_names": len(new), "to_merge": len(clashes)}
