from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.coverage.exploring import EXPLORE, MOST_TOPICS, Found, find_topics
from classifier.coverage.topics import Scope
from classifier.jobs.queueing import new_job
from classifier.jobs.runner import Progress
from classifier.management.base import NbwebCommand, add_project_and_field, field_from
from classifier.models import Job


class Command(NbwebCommand):
    help = "Sort the documents into topics, and list them, the largest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument(
            "--count", type=int, metavar="N", help="How many. Left out, it chooses."
        )
        parser.add_argument("--label", metavar="NAME", help="Only this label's documents.")
        parser.add_argument("--unlabelled", action="store_true", help="Only what fits no label.")

    def handle(self, count: int | None, **options: Any) -> None:
        if count is not None and not 1 <= count <= MOST_TOPICS:
            raise CommandError(f"--count must be from 1 to {MOST_TOPICS}.")
        field = field_from(options)
        documents = Scope.named(field, options["label"], options["unlabelled"]).documents()
        found: list[Found] = []

        def handler(job: Job, progress: Progress) -> None:
            found.extend(find_topics(field, documents, count, progress))

        self.run_here(new_job(EXPLORE, field, None), handler)
        for name, words, _, ids in found:
            self.say(
                {"name": name, "words": words, "documents": ids},
                f"{len(ids)}\t{name}\t{' '.join(words[:10])}",
            )
