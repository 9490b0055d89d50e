"""Times of the documents page, search and the overview in a large project.

    python -m benchmarks.scale [--cpu] [DOCUMENTS ...]
    python -m benchmarks.scale --crawl DOCUMENTS      every page and call, in three fields

It works in a new temporary data folder. To measure PostgreSQL, set NBWEB_DATABASE_URL to a
database that may be filled. On a busy machine, --cpu gives CPU time in place of wall time; with
PostgreSQL it needs the server on the same Linux machine.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from benchmarks.harness.corpora import read_rows
from benchmarks.harness.crawl import crawl

RUNS = 7


def seconds() -> float:
    from django.db import connection

    if "--cpu" not in sys.argv:
        return time.perf_counter()
    if connection.vendor == "sqlite":
        return time.process_time()
    # The time of parallel workers would go uncounted.
    connection.cursor().execute("SET max_parallel_workers_per_gather = 0")
    server = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return time.process_time() + int(server.read_text().split()[0]) / 1e9


def start_django(folder: str) -> None:
    import django
    from django.core.management import call_command

    os.environ |= {"NBWEB_DATA": folder, "DJANGO_SETTINGS_MODULE": "nbweb.settings"}
    django.setup()
    call_command("migrate", verbosity=0)


def headlines(count: int, seed: int = 0) -> Iterator[tuple[str, str]]:
    """Texts and labels. Each text joins halves of two real headlines of its label."""
    rng, of_label = random.Random(seed), {}
    for row in read_rows("thucnews_titles", "train") + read_rows("thucnews_titles", "test"):
        of_label.setdefault(row["label"], []).append(row["text"])
    names = list(of_label)
    for _ in range(count):
        name = rng.choice(names)
        first, second = rng.choices(of_label[name], k=2)
        yield first[: len(first) // 2] + second[len(second) // 2 :], name


def build_project(count: int, untagged_share: float = 0.5, *, predictions: bool = True):
    """A project of `count` dated headlines in ten datasets, and the admin who owns it.

    Five editors tagged one in twenty of the tagged. The predictions are made up, nine in ten
    right, and no version stands behind them. Returns the project, the admin, and the seconds
    that the search index took.
    """
    from django.contrib.auth.models import User
    from django.db import connection, transaction

    from classifier.bulk import batches
    from classifier.documents.search import index_documents
    from classifier.models import Label, Member, Role
    from classifier.projects.lifecycle import create_project

    admin = User.objects.get_or_create(username="admin", is_superuser=True)[0]
    project = create_project(f"{count} headlines", admin)
    editors = [User.objects.get_or_create(username=f"editor{n}")[0].pk for n in range(5)]
    Member.objects.bulk_create(
        Member(project=project, user_id=pk, role=Role.EDITOR) for pk in editors
    )
    names = sorted({name for _, name in headlines(1000)})
    labels = {
        name: Label.objects.create(field=project.first_field, name=name, key=name).pk
        for name in names
    }
    rng, done, index_seconds = random.Random(1), 0, 0.0
    for part in batches(headlines(count), -(-count // 10)):
        dataset = project.datasets.create(name=f"{done}.csv", state="ready", added=len(part))
        for batch in batches(part):
            rows = [(text, labels[name], rng.random() >= untagged_share) for text, name in batch]
            with transaction.atomic():
                ids = _store(dataset, rows, editors, rng, days_ago=365 * (1 - done / count))
                if predictions:
                    _predict(project.first_field, ids, rows, list(labels.values()), rng)
                start = seconds()
                index_documents((pk, "", row[0]) for pk, row in zip(ids, rows, strict=True))
                index_seconds += seconds() - start
            done += len(batch)
    if connection.vendor == "postgresql":
        # What autovacuum does within a minute or so of an import.
        connection.cursor().execute("VACUUM ANALYZE")
    return project, admin, index_seconds


def _store(dataset, rows, editors, rng, days_ago):
    from django.utils import timezone

    from classifier.bulk import insert_rows
    from classifier.models import Document, Tag, Tagging
    from classifier.models.documents import digest_of, sample_key_of

    now, values, taggings = timezone.now(), [], []
    date, field_id = now - timedelta(days=days_ago), dataset.project.first_field.pk
    for text, _, tagged in rows:
        tagging = ("imported" if tagged else "", None, None)
        if tagged and rng.random() < 0.05:
            tagging = ("picked", rng.choice(editors), now - timedelta(days=rng.uniform(0, 60)))
        digest = digest_of("", text)
        values.append((text, digest))
        taggings.append((sample_key_of(digest), *tagging))
    shared = {"project_id": dataset.project_id, "dataset_id": dataset.pk}
    ids = insert_rows(Document, ("text", "digest"), values, **shared, date=date)
    names = ("document_id", "sample_key", "origin", "tagged_by_id", "tagged_at")
    values = [(pk, *tagging) for pk, tagging in zip(ids, taggings, strict=True)]
    insert_rows(Tagging, names, values, field_id=field_id, dated_at=date)
    tags = [(pk, label) for pk, (_, label, tagged) in zip(ids, rows, strict=True) if tagged]
    insert_rows(Tag, ("document_id", "label_id"), tags, field_id=field_id)
    return ids


def _predict(field, ids, rows, label_ids, rng):
    from classifier.bulk import insert_rows
    from classifier.models import Prediction

    answers = [label if rng.random() < 0.9 else rng.choice(label_ids) for _, label, _ in rows]
    values = [
        (pk, [label], label, rng.random() ** 0.2) for pk, label in zip(ids, answers, strict=True)
    ]
    names = ("document_id", "label_ids", "top_label_id", "confidence")
    insert_rows(Prediction, names, values, version_number=1, field_id=field.pk)


def filters(project) -> dict[str, dict[str, object]]:
    from django.utils import timezone

    label, today = project.first_field.labels.first().pk, timezone.localdate()
    editor, long_ago = project.members.order_by("pk").last().user_id, today - timedelta(days=300)
    return {
        "no filter": {},
        "search, one common character": {"q": "大"},
        "search, common word": {"q": "中国"},
        "search, rare word": {"q": "熊猫"},
        "search, no match": {"q": "国大中"},
        "search, two words": {"q": "北京 2010"},
        "label": {"label": label},
        "label and common word": {"label": label, "q": "中国"},
        "oldest dataset": {"dataset": project.datasets.order_by("pk").first().pk},
        "untagged": {"untagged": 1},
        "origin that none has": {"origin": "model"},
        "tagger": {"tagger": editor},
        "tagger, today": {"tagger": editor, "tagged_on": today},
        "one old week": {"date_from": long_ago, "date_to": long_ago + timedelta(days=6)},
        "confidence under 70%": {"confidence_to": 0.7},
        "confidence under 10%": {"confidence_to": 0.1},
        "model disagrees": {"disagree": 1},
    }


def milliseconds(client, url: str, query=None) -> str:
    """The median of a whole request, from the middleware to the rendered page."""
    times = []
    for _ in range(RUNS):
        start = seconds()
        response = client.get(url, query)
        times.append(seconds() - start)
        assert response.status_code == 200, url
    return f"{statistics.median(times) * 1000:.0f}"


def measure(project, admin) -> None:
    from django.test import Client

    client, home = Client(), project.get_absolute_url()
    client.force_login(admin)
    pages = f"{home}documents/"
    print("| Request | Page, ms | Count, ms | Matches |\n|---|--:|--:|--:|")
    for name, query in filters(project).items():
        times = [milliseconds(client, url, query) for url in (pages, f"{pages}count/")]
        matches = client.get(f"{pages}count/", query).text.split()[0]
        print(f"| {name} | {times[0]} | {times[1]} | {matches} |", flush=True)
    early = project.documents.order_by("pk")[100].pk
    others = {
        "last page": f"{pages}?before={early}",
        "a document": f"{pages}{early}/",
        "its similar articles": f"{pages}{early}/similar/",
        "overview": home,
    }
    for name, url in others.items():
        print(f"| {name} | {milliseconds(client, url)} | | |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        start_django(folder)
        from django.db import connection

        if "--crawl" in sys.argv:
            crawl(Path(folder), int(sys.argv[-1]))
            return
        for count in [int(word) for word in sys.argv[1:] if word != "--cpu"] or [100_000]:
            project, admin, indexing = build_project(count)
            print(f"\n{count:,} headlines on {connection.display_name}.", end=" ")
            print(f"Indexing took {indexing / count * 1e6:.1f} µs each.\n")
            measure(project, admin)


if __name__ == "__main__":
    main()
