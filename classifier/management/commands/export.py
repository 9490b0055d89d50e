from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.datasets.exports import write_export
from classifier.documents.filters import DocumentFilter
from classifier.management.base import NbwebCommand, progress_bar
from classifier.projects.lookup import get_project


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
