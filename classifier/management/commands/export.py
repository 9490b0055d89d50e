from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.management.base import NbwebCommand, progress_bar
from classifier.queries.documents import DocumentFilter
from classifier.queries.projects import get_project
from classifier.services.exports import write_export


class Command(NbwebCommand):
    help = "Write a project's documents, with their tags and the model's answers, to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "out", type=Path, help="It ends in .xlsx, .csv, .jsonl or, for ninjs, .json."
        )

    def handle(self, *_: Any, **options: Any) -> None:
        project, path = get_project(options["project"]), options["out"]
        with progress_bar("Export") as progress:
            count = write_export(path, project, DocumentFilter(), (), progress)
        self.say({"documents": count}, f"Documents written to {path}: {count:,}.")
