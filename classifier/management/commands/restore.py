from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.management.base import NbwebCommand, progress_bar
from classifier.models import Project
from classifier.services.restoring import restore


class Command(NbwebCommand):
    help = "Put a backup back. Stop the server and the workers first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="Replace what is here, after backing it up."
        )

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        with progress_bar("Restoring") as show:
            kept = restore(file, replace=replace, progress=show)
        slugs = list(Project.objects.order_by("pk").values_list("slug", flat=True))
        sentence = f"Restored the projects: {', '.join(slugs) or 'none'}."
        self.say(
            {"projects": slugs, "replaced": kept and str(kept)},
            f"{sentence} What was here before is in {kept}." if kept else sentence,
        )
