"""The `nbweb` command, which `manage.py` also runs."""

import gc
import io
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "nbweb.settings"
    # Imports and batches make many objects and few cycles, so the default collects far too often.
    gc.set_threshold(20_000)
    # A pipe on Windows would otherwise get the local code page, which may lack Chinese.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        import nbweb.settings  # noqa: F401

        execute_from_command_line(["nbweb", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
