from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.management.base import NbwebCommand, progress_bar
from classifier.operations.backup import write_backup


class Command(NbwebCommand):
    help = "Write every project, account, model and upload to one file. People can go on working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("out", type=Path)

    def handle(self, *, out: Path, **options: Any) -> None:
        with progress_bar("Backing up") as show:
            write_backup(out, show)
        size = out.stat().st_size
        self.say({"file": str(out), "bytes": size}, f"Wrote {out} ({size / 2**20:.1f} MB).")
