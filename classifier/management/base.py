"""What every command shares: a ready data folder, `--json`, a progress bar and plain errors."""

import json
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import translation

from classifier.jobs import dispatch, runner, workers
from classifier.jobs.failures import explain, is_outage
from classifier.logs import log_uncaught_errors
from classifier.models import Field, Job
from classifier.operations.backup import copy_sqlite
from classifier.projects.lookup import get_field, get_project

MIGRATION_LOCK = 0x6E62776562


def prepare_database() -> None:
    """Create or upgrade the tables."""
    with _one_at_a_time():
        executor = MigrationExecutor(connection)
        applied, known = executor.loader.applied_migrations.keys(), executor.loader.graph.nodes
        if applied - known.keys():
            raise CommandError("This data was last used by a newer nbweb. Upgrade to open it.")
        if known.keys() - applied:
            if applied and connection.vendor == "sqlite":
                print(f"Upgrading. The database as it was is in {copy_sqlite()}", file=sys.stderr)
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Processes that share a PostgreSQL need not share a folder."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with (settings.DATA_DIR / "migrate.lock").open("a") as lock:
            locks.lock(lock, locks.LOCK_EX)
            yield


def prepare_lasting_process() -> None:
    """For a web process or a worker."""
    log_uncaught_errors()
    _use_own_scratch_folder()
    dispatch.start_sending()


def _use_own_scratch_folder() -> None:
    """Then what libraries leave there is private, and is swept up if we are killed."""
    tempfile.tempdir = str(workers.own_folder())


def _with_option(message: str, values: dict[str, Any]) -> str:
    return f"{message} Use {values['option']}." if "option" in values else message


def _plain_reason(error: Exception) -> str | None:
    if isinstance(error, OperationalError) and is_outage(error):
        return f"The database cannot be used: {str(error).splitlines()[0]}"
    if reason := explain(error):
        return _with_option(str(reason), reason.values)
    # A bucket that is missing or refuses the keys, a file that cannot be read, and the like.
    is_outside = isinstance(error, OSError | OperationalError)
    return str(error).strip() if is_outside or type(error).__module__.startswith("boto") else None


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """A bar on standard error, moved by calling it with the share done and perhaps a step."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1, bar_format=layout, leave=False, delay=0.5) as bar:

        def show(share: float, step: str = "") -> None:
            bar.set_description_str(step or title, refresh=False)
            bar.update(share - bar.n)

        yield show


def add_project_and_field(parser: CommandParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--field", metavar="NAME", help="Not the first field, but this one.")


def field_from(options: dict[str, Any]) -> Field:
    return get_field(get_project(options["project"]), options["field"])


class NbwebCommand(BaseCommand):
    requires_system_checks: list[str] = []
    _called_from_command_line = False
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        ArgumentParser.add_argument(parser, "--json", action="store_true", help="Print JSON.")
        return parser

    def execute(self, *arguments: Any, **options: Any) -> str | None:
        self.wants_json = options["json"]
        try:
            with translation.override(None):
                if self._called_from_command_line:
                    _use_own_scratch_folder()
                prepare_database()
                return super().execute(*arguments, **options)
        except Exception as error:
            if reason := _plain_reason(error):
                raise CommandError(reason) from error
            raise

    def run_from_argv(self, argv: list[str]) -> None:
        """As Django's, but a failure is the message alone, without the name of its class."""
        self._called_from_command_line = True
        options = self.create_parser(argv[0], argv[1]).parse_args(argv[2:])
        try:
            self.execute(**vars(options))
        except CommandError as error:
            sys.exit(str(error))

    def say(self, data: Any, sentence: str) -> None:
        self.stdout.write(json.dumps(data, ensure_ascii=False) if self.wants_json else sentence)

    def run_here(self, job: Job, handler: runner.Handler) -> dict[str, Any]:
        """Run a new job in this process, and return its result."""
        with progress_bar(job.title) as show:
            job = runner.run(runner.claim_new(job), handler, lambda j: show(j.progress, j.step))
        if job.state != Job.State.DONE:
            raise CommandError(
                _with_option(job.error, job.error_values) or "The job was cancelled."
            )
        return job.result
