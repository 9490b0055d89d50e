"""A simulated desk: how many of the model's standing tags are right while an editor works.

It drives the API, and runs the worker's jobs in this process, so that each run is repeatable.
"""

import argparse
import os
import random
import tempfile
from typing import Any, NamedTuple

from benchmarks.harness.corpora import read_rows
from classifier.files.text import label_key

Row = dict[str, Any]
TAGS_A_ROUND = 20
# A precision is quoted only where at least this many tags stand.
FEWEST = 50


class Scenario(NamedTuple):
    corpus: str
    # Topics that the training file lacks. The editor adds each on meeting it, if `adds`.
    missing: int = 0
    adds: bool = True
    by_date: bool = False
    # Articles arrive this many at a time. 0 is all at once.
    trickle: int = 0
    # This many arrivals like the training file come before any new topic.
    calm: int = 0
    # A corpus of keywords, and the target for it. Each keyword is right or wrong by itself.
    keyword_target: float | None = None


SCENARIOS = {
    "Headlines, like the training file": Scenario("thucnews_titles"),
    "Headlines, two topics with no label": Scenario("thucnews_titles", 2, adds=False),
    "Headlines, the editor adds the two labels": Scenario("thucnews_titles", 2),
    "English, like the training file": Scenario("ag_news_7600"),
    "English, one topic with no label": Scenario("ag_news_7600", 1, adds=False),
    "English, the editor adds the label": Scenario("ag_news_7600", 1),
    "Later news (`huffpost_10k`)": Scenario("huffpost_10k", by_date=True),
    "Several labels (`duee_events`)": Scenario("duee_events"),
    "Headlines, 25 at a time": Scenario("thucnews_titles", trickle=25),
    "English, 25 at a time, a new topic halfway": Scenario(
        "ag_news_7600", 1, False, False, 25, 1000
    ),
    "Keywords, at 80% (`toutiao_keywords`)": Scenario("toutiao_keywords", keyword_target=0.8),
    "Keywords, at 60% (`toutiao_keywords`)": Scenario("toutiao_keywords", keyword_target=0.6),
    "Keywords, at 50% (`kpcrowd_news`)": Scenario("kpcrowd_news", keyword_target=0.5),
}


class Desk:
    """A project with auto-tagging on, and an editor who is always right."""

    def __init__(
        self, name: str, training: list[Row], *, adds: bool = True, target: float | None = None
    ) -> None:
        from django.contrib.auth.models import User
        from django.test import Client

        from classifier.accounts.tokens import create_token
        from classifier.projects.lifecycle import create_project

        self.user = User.objects.create(username=name, is_superuser=True)
        self.project, self.adds = create_project(name, self.user), adds
        headers = {"Authorization": f"Bearer {create_token(self.user, name)}", "Host": "localhost"}
        self.client = Client(headers=headers)
        self.labels = {name for row in training for name in _labels(row)}
        self.truth: dict[int, set[str]] = {}
        # At each check: how many of the model's tags stood, and how many were right.
        self.checks: list[tuple[int, int]] = []
        self.field = self.project.first_field
        self.field.multi_label = any(len(_labels(row)) > 1 for row in training)
        self.field.takes_keywords = "keywords" in training[0]
        self.field.save(update_fields=["multi_label", "takes_keywords"])
        self._post([_content(row) | {"labels": sorted(_labels(row))} for row in training])
        self.call("put", "auto-tagging", {"on": True, "target": target})
        self.work(retrain=True)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        url = f"/api/v1/projects/{self.project.slug}/{path}"
        response = getattr(self.client, method)(url, body or "", content_type="application/json")
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def _post(self, documents: list[Row]) -> list[int]:
        parts = (documents[start : start + 500] for start in range(0, len(documents), 500))
        posts = (self.call("post", "documents", {"documents": part}) for part in parts)
        return [item["id"] for post in posts for item in post["items"]]

    def arrive(self, rows: list[Row]) -> None:
        ids = self._post(list(map(_content, rows)))
        self.truth |= zip(ids, map(_labels, rows), strict=True)
        self.work()

    def tag(self, count: int, *, retrain: bool = True) -> None:
        for _ in range(count):
            if not (document := self.call("post", "next")):
                break
            wanted = self.truth[document["id"]]
            if self.field.takes_keywords:
                self.labels |= wanted
            for name in sorted(wanted - self.labels) if self.adds else ():
                self.call("post", "labels", {"name": name})
                self.labels.add(name)
            names = sorted(wanted & self.labels)
            body = {"labels": names, "none_of_these": not names}
            self.call("put", f"documents/{document['id']}/labels", body)
        self.work()
        if retrain:
            self.work(retrain=True)

    def work(self, *, retrain: bool = False) -> None:
        """What the worker would do by now, and then a check of the standing tags."""
        from classifier.jobs import queueing, runner
        from classifier.models import Tag
        from classifier.predictions import auto_tagging
        from classifier.tasks import HANDLERS
        from classifier.versions import requests

        if retrain:
            requests.start_training(self.project.first_field, None, automatic=True)
        queueing.start_job(auto_tagging.REVIEW, self.project, None)
        kinds = ("train", "score", "score-part", auto_tagging.REVIEW.name, *["rank"] * retrain)
        waiting = self.project.jobs.filter(state="queued", kind__in=kinds).order_by("pk")
        while job := waiting.first():
            ended = runner.run(runner.claim(job.pk), HANDLERS[job.kind])
            assert ended.state != "failed", ended.error
        standing: dict[int, set[str]] = {}
        tags = Tag.objects.filter(
            document__project=self.project, document__taggings__origin="model"
        )
        for pk, name in tags.values_list("document", "label__name"):
            standing.setdefault(pk, set()).add(name)
        if self.field.takes_keywords:
            truth = {pk: set(map(str.lower, self.truth[pk])) for pk in standing}
            rights = [name.lower() in truth[pk] for pk in standing for name in standing[pk]]
        else:
            rights = [self.truth[pk] == standing[pk] for pk in standing]
        self.checks.append((len(rights), sum(rights)))
        self.tagged = len(standing)

    @property
    def worst(self) -> float | None:
        return min((right / count for count, right in self.checks if count >= FEWEST), default=None)

    @property
    def tagged_share(self) -> float:
        return self.tagged / len(self.truth)


def _labels(row: Row) -> set[str]:
    if "keywords" in row:
        return set(filter(label_key, row["keywords"]))
    return set(row.get("labels") or [row["label"]])


def _content(row: Row) -> Row:
    return {"title": row.get("title", ""), "text": row["text"]}


def simulate(scenario: Scenario, seed: int, trained: int, arriving: int, tags: int) -> Desk:
    rng = random.Random(seed)
    if scenario.keyword_target:
        rows = [
            row
            for part in ("train", "test")
            for row in read_rows(scenario.corpus, part, "keywords")
        ]
        # A small corpus is divided in the same proportions.
        scale = min(len(rows) / (trained + arriving), 1)
        trained, arriving, tags = (int(scale * size) for size in (trained, arriving, tags))
    else:
        rows = read_rows(scenario.corpus, "train")
    rng.shuffle(rows)
    if scenario.by_date:
        rows.sort(key=lambda row: row["date"])
    training, later = rows[:trained], rng.sample(rows[trained:], len(rows) - trained)
    missing = set(rng.sample(sorted(set().union(*map(_labels, rows))), scenario.missing))
    calm = [row for row in later[arriving - scenario.calm :] if not _labels(row) & missing]
    arrivals = calm[: scenario.calm] + later[: arriving - scenario.calm]
    training = [row for row in training if not _labels(row) & missing]
    desk = Desk(
        f"desk-{os.urandom(4).hex()}", training, adds=scenario.adds, target=scenario.keyword_target
    )
    rounds, step = max(tags // TAGS_A_ROUND, 1), scenario.trickle or arriving
    posts = [arrivals[start : start + step] for start in range(0, len(arrivals), step)]
    for number in range(rounds):
        for post in posts[
            -(-number * len(posts) // rounds) : -(-(number + 1) * len(posts) // rounds)
        ]:
            desk.arrive(post)
        desk.tag(TAGS_A_ROUND, retrain=number % 3 == 2)
    return desk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=range(len(SCENARIOS)))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--trained", type=int, default=4000)
    parser.add_argument("--arriving", type=int, default=2000)
    parser.add_argument("--tags", type=int, default=300)
    parser.add_argument("--verbose", action="store_true", help="print every check")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(NBWEB_DATA=folder, DJANGO_SETTINGS_MODULE="nbweb.settings")
        import django
        from django.core.management import call_command

        django.setup()
        call_command("migrate", verbosity=0)
        print("| Arrivals | Right, at the worst check | Tagged at the end |\n|---|--:|--:|")
        for name in (list(SCENARIOS)[row] for row in options.rows):
            sizes = options.trained, options.arriving, options.tags
            desks = [simulate(SCENARIOS[name], seed, *sizes) for seed in options.seeds]
            worst = ", ".join(f"{desk.worst:.1%}" if desk.worst else "–" for desk in desks)
            shares = ", ".join(f"{desk.tagged_share:.0%}" for desk in desks)
            print(f"| {name} | {worst} | {shares} |", flush=True)
            for desk in desks * options.verbose:
                print(desk.checks, desk.call("get", "auto-tagging")["waiting"], flush=True)


if __name__ == "__main__":
    main()
