import time
from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.management.base import NbwebCommand
from classifier.management.workers import THREADS, workers


class Command(NbwebCommand):
    help = "Run a Celery worker, which does the jobs and fetches the feeds."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", choices=THREADS, help="Take this queue's jobs only.")
        parser.add_argument("--threads", type=int, help="How many jobs of a queue run at once.")

    def handle(self, *, queue: str | None, threads: int | None, **options: Any) -> None:
        if threads is not None and threads < 1:
            raise CommandError("--threads must be 1 or more.")
        queues = [queue] if queue else THREADS
        with workers({name: threads or THREADS[name] for name in queues}):
            self.stderr.write("The worker is running. Ctrl+C stops it.", str)
            while True:
                time.sleep(60)
