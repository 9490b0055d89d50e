from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.datasets.exports import write_export
from classifier.documents.filters import DocumentFilter
from classifier.management.base import NbwebCommand, add_project_and_field, field_from, progress_bar


class Command(NbwebCommand):
    help = "Write a project's documents, with their tags and the model's answers, to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument(
            "out", type=Path, help="It ends in .xlsx, .csv, .jsonl or, for ninjs, .json."
        )

    def handle(self, *_: Any, **options: Any) -> None:
        field, path = field_from(options), options["out"]
        with progress_bar("Export") as progress:
            count = write_export(path, field, DocumentFilter(), (), progress)
        self.say({"documents": count}, f"Documents written to {path}: {count:,}.")
