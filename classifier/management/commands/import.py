from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management.base import CommandParser
from django.db import Error as DatabaseError

from classifier.datasets.conflicts import conflict_count
from classifier.datasets.importing import IMPORT, import_dataset
from classifier.datasets.tally import first_skipped
from classifier.datasets.uploads import create_upload, discard_upload
from classifier.errors import UserError
from classifier.files.readers import nltk_corpus
from classifier.files.rows import Choices, Source
from classifier.jobs.queueing import new_job
from classifier.management.base import NbwebCommand
from classifier.management.reading import add_reading_options, choices_from, source_at
from classifier.models import Project
from classifier.projects.lookup import find_project
from classifier.tags.rule_matching import run_rules
from classifier.tags.rules import APPLY

SHOWN_SKIPPED = 5
_COUNTS = ("added", "duplicates", "skipped", "conflicts", "model_tagged")


class Command(NbwebCommand):
    help = "Import files or folders into a project, which is created if need be. Does not train."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", metavar="FILE", help="Or nltk:movie_reviews.")
        add_reading_options(parser, labelled=True)
        parser.add_argument(
            "--field",
            action="append",
            dest="fields",
            metavar="COL[:KIND]",
            help="A column to read as a field. KIND is one, several or keywords. Repeatable.",
        )
        parser.add_argument("--test", action="store_true", help="Score on it; never train on it.")

    def handle(self, *_: Any, **options: Any) -> None:
        sources = [
            Source(name, Path()) if name.startswith(nltk_corpus.PREFIX) else source_at(name)
            for name in options["files"]
        ]
        uploads = [(sources, options["test"])]
        if nltk_corpus.TRAINING in sources:
            uploads.append(([nltk_corpus.TEST], True))
        choices = choices_from(options)
        results = [self._import(options["project"], choices, *upload) for upload in uploads]
        total = {name: sum(result[name] for result in results) for name in _COUNTS}
        labels = list(dict.fromkeys(name for result in results for name in result["labels"]))
        fields: dict[str, list[str]] = {}
        for name, names in (pair for result in results for pair in result["fields"].items()):
            fields[name] = list(dict.fromkeys(fields.get(name, []) + names))
        self.say(total | {"labels": labels, "fields": fields}, _in_words(total, fields))

    def _import(
        self, name: str, choices: Choices, sources: list[Source], is_test: bool
    ) -> dict[str, Any]:
        # The lock keeps two commands from each creating the project.
        with (settings.DATA_DIR / "import.lock").open("a") as lock:
            locks.lock(lock, locks.LOCK_EX)
            project: Project | str = find_project(name) or name
            dataset = create_upload(project, None, sources, choices, is_test=is_test)
        try:
            job = new_job(IMPORT, dataset.project, None, {"dataset": dataset.pk})
            # The job's row keeps only the start of a list of keywords.
            result: dict[str, Any] = {}
            self.run_here(job, lambda *given: result.update(import_dataset(*given)))
        except BaseException:
            with suppress(UserError, DatabaseError):
                discard_upload(dataset)
            raise
        # No worker may be running, and the next command must find the rules' tags.
        for field in dataset.project.fields.filter(rules__isnull=False).distinct():
            self.run_here(new_job(APPLY, field, None), run_rules)
        dataset.refresh_from_db()
        for note in result["notes"]:
            self.stderr.write(note, str)
        with dataset.report.open() as lines:
            for line in first_skipped(lines, min(dataset.skipped, SHOWN_SKIPPED)):
                self.stderr.write(f"Skipped row {line.number} of {line.place}. {line.reason}", str)
        return result | {"conflicts": conflict_count(dataset)}


def _in_words(total: dict[str, int], fields: dict[str, list[str]]) -> str:
    lines = ["Added {added:,}, repeated {duplicates:,}, skipped {skipped:,}.".format(**total)]
    for name, labels in fields.items():
        shown = ", ".join(labels[:30]) + "…" * (len(labels) > 30)
        if labels:
            lines.append(f"{name if len(fields) > 1 else 'Labels'} ({len(labels)}): {shown}")
    if total["conflicts"]:
        lines.append(f"Repeats with other labels, on the Conflicts page: {total['conflicts']:,}.")
    if total["model_tagged"]:
        lines.append(f"Tagged by a model, so never trained on: {total['model_tagged']:,}.")
    return "\n".join(lines)
