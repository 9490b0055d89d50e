from typing import Any

from django.core.management.base import CommandParser

from classifier.jobs.queueing import new_job
from classifier.management.base import NbwebCommand, add_project_and_field, field_from
from classifier.versions.semantic import TURN_ON, turn_on


class Command(NbwebCommand):
    help = "Fetch the language model that suits a project, and make `semantic` its recipe."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument(
            "--model", default="", metavar="SOURCE", help="A Hugging Face name, or a folder."
        )

    def handle(self, *_: Any, **options: Any) -> None:
        job = new_job(TURN_ON, field_from(options), None, {"source": options["model"]})
        result = self.run_here(job, turn_on)
        self.say(result, f"The next training uses the semantic recipe, with {result['source']}.")
