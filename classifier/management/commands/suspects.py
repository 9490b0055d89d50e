from itertools import islice
from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.bulk import batches
from classifier.errors import gettext_noop
from classifier.jobs.queueing import JobKind, new_job
from classifier.jobs.runner import Progress
from classifier.management.base import NbwebCommand, add_project_and_field, field_from
from classifier.models import Document, Field, Job
from classifier.projects.label_lookup import current_labels
from classifier.versions.suspects import MOST_SUSPECTS, is_outdated, stored_ranking, unsettled

# No worker runs it: its result is of use only to the command that waits for it.
RANKING = JobKind("suspects", housekeeping=True)


class Command(NbwebCommand):
    help = "List the tags that are most likely wrong, likeliest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument("--top", type=int, default=20, metavar="N", help="How many to list.")

    def handle(self, *_: Any, **options: Any) -> None:
        if not 1 <= options["top"] <= MOST_SUSPECTS:
            raise CommandError(f"--top must be from 1 to {MOST_SUSPECTS:,}.")
        field = field_from(options)
        ranking = self.rank(field) if is_outdated(field) else stored_ranking(field)
        labels = current_labels(field)
        for batch in batches(islice(unsettled(field, ranking), options["top"])):
            rows = Document.objects.filter(pk__in=[suspect.document_id for suspect in batch])
            texts = {pk: rest for pk, *rest in rows.values_list("pk", "title", "text")}
            for pk, label_ids, suggested_ids in batch:
                title, text = texts[pk]
                given = [labels[label_id].name for label_id in label_ids]
                better = [labels[label_id].name for label_id in suggested_ids]
                start = " ".join(f"{title} {text[:200]}".split())[:60]
                self.say(
                    {"id": pk, "title": title, "text": text, "labels": given, "suggested": better},
                    f"{', '.join(given) or '(none)'} -> {', '.join(better) or '(none)'}\t{start}",
                )

    def rank(self, field: Field) -> list[Any]:
        from classifier.versions.training.suspects import fresh_ranking

        ranking: list[Any] = []

        def handler(job: Job, progress: Progress) -> None:
            step = progress.part(0, 1, gettext_noop("Checking the tags"))
            ranking.extend(fresh_ranking(field, step))

        self.run_here(new_job(RANKING, field, None), handler)
        return ranking
