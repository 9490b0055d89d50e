from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.management.base import NbwebCommand, progress_bar
from classifier.models import Project
from classifier.operations.restore import restore


class Command(NbwebCommand):
    help = "Put a backup back. Stop the server and the workers first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="Replace what is here, after backing it up."
        )
        parser.add_argument(
            "--resume",
            action="store_true",
            help="Let feeds and webhooks run: the original is gone.",
        )

    def handle(self, *, file: Path, replace: bool, resume: bool, **options: Any) -> None:
        with progress_bar("Restoring") as show:
            kept = restore(file, replace=replace, progress=show, resume=resume)
        projects = Project.objects.order_by("pk").values_list("slug", flat=True)
        slugs, paused = list(projects), list(projects.filter(outbound_paused=True))
        sentence = f"Restored the projects: {', '.join(slugs) or 'none'}."
        if kept:
            sentence += f" What was here before is in {kept}."
        if paused:
            sentence += (
                f" Feeds, webhooks and WordPress are paused in: {', '.join(paused)}."
                " An admin can resume them from any page of the project."
            )
        self.say({"projects": slugs, "replaced": kept and str(kept), "paused": paused}, sentence)
