"""A project with one of everything, made through the real services, out of awkward text."""

import io
import json
import re
from contextlib import contextmanager
from ipaddress import ip_network

from django.db import transaction
from django.test import override_settings

from classifier import storage
from classifier.accounts import links
from classifier.accounts.tokens import create_token
from classifier.coverage.exploring import start_exploring
from classifier.coverage.topics import Scope
from classifier.datasets import exports, uploads
from classifier.datasets.importing import start_import
from classifier.desk import proposals
from classifier.documents.filters import DocumentFilter
from classifier.files import Source
from classifier.integrations import feeds, webhooks
from classifier.models import Job, Origin, Role
from classifier.projects.labels import change_label
from classifier.tags.changes import tag_document
from classifier.tags.rules import add_rule
from classifier.versions import requests
from classifier.versions.promotion import change_settings
from classifier.versions.words import lists
from tests.support.factories import make_user, news, run_jobs

# A formula, an unknown element, both quotes, and what templates and formats treat specially.
AWKWARD = "=1+1 <xss a='1'>\"xss=\" &amp; {{7*7}} %(s)s \\"
WITH_BREAKS = f"{AWKWARD}\r\nSet-Cookie: xss=1\nend"


def awkward_rows():
    rows = [*news(60), *((text, None) for text, _ in news(12, seed=1)), ("", "体育")]
    rows.append((rows[0][0], "财经"))
    return [
        {
            "title": text and f"{AWKWARD} {text[:5]}",
            "text": text and f"{WITH_BREAKS} {text}",
            "label": label and f"{AWKWARD} {label}",
            "source": WITH_BREAKS,
            "url": "javascript:alert(1)",
            "date": f"2026-{number % 3 + 1:02}-01",
            AWKWARD: WITH_BREAKS,
        }
        for number, (text, label) in enumerate(rows)
    ]


def furnish(project, admin):
    """Returns the values for the parts of every address."""
    person = make_user(WITH_BREAKS, project, Role.EDITOR)
    change_settings(project.first_field, admin, name=AWKWARD)
    name, content = f"{WITH_BREAKS}.jsonl", "\n".join(map(json.dumps, awkward_rows())).encode()
    with storage.scratch_folder() as folder:
        (folder / "rows").write_bytes(content)
        dataset, draft = (
            uploads.create_upload(project, person, [Source(name, folder / "rows")]) for _ in "12"
        )
    start_import(dataset, person)
    run_jobs()
    label, document = project.first_field.labels.first(), project.documents.all()[1]
    change_label(label, person, label.name, WITH_BREAKS, None)
    lists.give_word(project.first_field, person, AWKWARD, label.pk)
    lists.set_word_list(project.first_field, person, "muted_words", [AWKWARD])
    with override_settings(ALLOWED_NETWORKS=[ip_network("127.0.0.1")]):
        webhook = webhooks.add_webhook(project, admin, "http://127.0.0.1:9/<xss>'\"")
    event = tag_document(project.first_field, document.pk, [label.pk], person, Origin.PICKED)
    proposals.propose(event, project.first_field, document.pk, f"{AWKWARD} new")
    ranking = requests.start_training_all(project.first_field, person)
    run_jobs()
    project.first_field.refresh_from_db()
    export = exports.start_export(project.first_field, person, "csv", DocumentFilter())
    start_exploring(Scope(project.first_field), person)
    requests.start_comparison(project.first_field, person, 1, 2)
    evaluation = requests.start_evaluation(project.first_field, person, name, io.BytesIO(content))
    run_jobs()
    feed = feeds.add_feed(project, admin, webhook.url, AWKWARD, 15, False, {AWKWARD: label.pk})
    rule, _ = add_rule(project.first_field, admin, "<xss> OR 北京", label.pk, "set", archive=True)
    run_jobs("rules")
    links.invite(project, Role.VIEWER, person)
    create_token(admin, AWKWARD, project)
    return {
        "slug": project.slug,
        "secret": webhooks.publish_label(label, admin).secret,
        "handle": "a",
        "number": 1,
        "comparison_id": project.first_field.comparisons.last().pk,
        "dataset_id": dataset.pk,
        "delivery_id": webhook.deliveries.first().pk,
        "document_id": document.pk,
        "evaluation_id": Job.objects.get(pk=evaluation.pk).result["evaluation"],
        "event_id": event.pk,
        "feed_id": feed.pk,
        "file_id": dataset.files.get().pk,
        "job_id": export.pk,
        "label_id": label.pk,
        "link_id": project.invitations.get().pk,
        "member_id": project.members.get(user=person).pk,
        "pair_id": 1,
        "proposal_id": project.first_field.proposals.get().pk,
        "rule_id": rule.pk,
        "token_id": admin.tokens.last().pk,
        "topic_id": project.first_field.topics.first().pk,
        "user_id": person.pk,
        "webhook_id": webhook.pk,
        # Where an address needs another row of the same kind.
        "preview": {"dataset_id": draft.pk},
        "preview-tally": {"dataset_id": draft.pk},
        "ranking": {"job_id": ranking.pk},
    }


def pages(parts):
    """The name and an address of every page."""
    from django.urls import get_resolver, reverse

    for name, entries in get_resolver().reverse_dict.lists():
        if isinstance(name, str):
            [(_, keys)] = entries[0][0]
            values = {key: parts[key] for key in keys} | parts.get(name, {})
            yield name, reverse(name, kwargs=values)


@contextmanager
def no_trace():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def api_parts(path, parts):
    """The values for the parts of a call's path."""
    kinds = {"history": "event", "suspects": "document", "conflicts": "document"}
    kinds["invitations"] = "link"
    kinds |= {"keywords": "label"}
    kind = re.search(r"(\w+)/{id}", path)
    key = kind and f"{kinds.get(kind[1], kind[1][:-1])}_id"
    more = {"user": "viewer", "name": "muted_words", "delivery": parts["delivery_id"]}
    return parts | more | {"id": parts.get(key)}
