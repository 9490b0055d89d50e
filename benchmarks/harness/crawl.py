"""Every page that links lead to, every call that reads and the commands, in three fields."""

import csv
import html
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

from benchmarks.harness.fields import LAYOUTS, headline_stories, write_stories

SLUG = "news"
SHOWN = 12
LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')


def command(*arguments: object) -> float:
    """Its CPU seconds, start-up included."""
    line = [sys.executable, "-m", "nbweb", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return usage.ru_utime + usage.ru_stime


def build(folder: Path, count: int) -> dict[str, float]:
    """A year of headlines from twenty sources, of which the older half are tagged."""
    from classifier.jobs import runner
    from classifier.models import Job
    from classifier.tasks import HANDLERS

    path, rng = write_stories(folder / "news.csv", headline_stories(count)), random.Random(0)
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    rng.shuffle(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*header, "date", "source"])
        for place, (text, *tags) in enumerate(rows):
            day = date.today() - timedelta(days=365 * (count - place) // count)
            kept = tags if place < count / 2 else [""] * len(tags)
            writer.writerow([text, *kept, day, f"source {rng.randrange(20)}"])
    fields = [f"--field={one}" for one in LAYOUTS["keywords"]]
    times = {"import": command("import", SLUG, path, *fields), "train": command("train", SLUG)}
    while job := Job.objects.filter(state="queued").order_by("pk").first():
        runner.run(runner.claim(job.pk), HANDLERS[job.kind])
    return times


def commands(folder: Path) -> Iterator[tuple[str, float]]:
    for name, *rest in ("coverage",), ("topics",), ("suspects",), ("export", folder / "out.jsonl"):
        yield name, command(name, SLUG, *rest)


def pages(client) -> Iterator[tuple[str, float]]:
    """One address for each view, field and set of query keys."""
    from django.urls import resolve

    waiting, seen = [f"/projects/{SLUG}/"], set()
    while waiting:
        address = waiting.pop(0)
        parts = urlsplit(address)
        if not parts.path.startswith("/projects/"):
            continue
        match = resolve(parts.path)
        kind = match.url_name, match.kwargs.get("slug"), *sorted(parse_qs(parts.query))
        if kind not in seen:
            seen.add(kind)
            response, seconds = _timed(client, address)
            yield address, seconds
            if "html" in response["Content-Type"]:
                links = LINK.findall(response.text)
                waiting += [urljoin(address, html.unescape(link)) for link in links]


def calls(client) -> Iterator[tuple[str, float]]:
    from classifier.api.app import FIELD_PARAMETER, api

    for path, methods in api.get_openapi_schema()["paths"].items():
        address = re.sub("{(id|number)}", "1", path.replace("{slug}", SLUG))
        if "get" in methods and "{" not in address:
            by_field = FIELD_PARAMETER in methods["get"]["parameters"]
            for query in ("", "?field=topics", "?field=keywords")[: 3 if by_field else 1]:
                response, seconds = _timed(client, address + query)
                if response.status_code == 200:
                    yield address + query, seconds


def _timed(client, address: str):
    """The first request loads models and code, so the second is timed."""
    client.get(address)
    start = time.process_time()
    response = client.get(address)
    if response.streaming:
        sum(map(len, response.streaming_content))
    return response, time.process_time() - start


def crawl(folder: Path, count: int) -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from classifier.accounts.tokens import create_token
    from classifier.models import Project

    times = {} if Project.objects.exists() else build(folder, count)
    admin = User.objects.get_or_create(username="admin", is_superuser=True)[0]
    client = Client(headers={"Authorization": f"Bearer {create_token(admin, 'crawl')}"})
    client.force_login(admin)
    for title, timed in ("Pages", dict(pages(client))), ("Calls", dict(calls(client))):
        middle = statistics.median(timed.values()) * 1000
        print(f"\n{title}: {len(timed)}, with a median of {middle:.0f} CPU ms. The slowest:")
        for address in sorted(timed, key=timed.get, reverse=True)[:SHOWN]:
            print(f"{timed[address] * 1000:6.0f}  {address}", flush=True)
    times |= commands(folder)
    print("\nCommands, CPU s:", ", ".join(f"{name} {one:.1f}" for name, one in times.items()))
