"""A log that says what failed and where, and holds no article text and no secret.

Any error's message may quote what it failed on, so only its class and codes are kept. So may the
values in another library's log line, so only its fixed words and numbers are kept.
"""

import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from typing import Any

HIDDEN = "[hidden]"
ADDRESS = re.compile(r"\b[a-z][a-z0-9+]*://\S+")


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        error = record.exc_info and record.exc_info[1]
        return f"{line}\n{_trace(error)}" if error else line


def log_uncaught_errors() -> None:
    """For processes whose standard error is a log."""
    logger = logging.getLogger(__name__)
    sys.excepthook = lambda _, error, __: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda hook: logger.error("A thread failed", exc_info=hook.exc_value)
    # A warning's text is not ours either.
    logging.captureWarnings(True)


def _message(record: logging.LogRecord) -> str:
    if request := getattr(record, "request", None):
        # The route, since a path may hold a one-time link or a feed's secret.
        route = getattr(getattr(request, "resolver_match", None), "route", HIDDEN)
        return f"{getattr(record, 'status_code', '')} for /{route}"
    is_ours = record.name.startswith("classifier.")
    if not (is_ours or record.args):
        # The library has put its values in already.
        return f"{HIDDEN} from {record.module}, line {record.lineno}"
    values: Any
    if isinstance(record.args, Mapping):
        values = {key: _shown(value, is_ours) for key, value in record.args.items()}
    else:
        values = tuple(_shown(value, is_ours) for value in record.args or ())
    try:
        return ADDRESS.sub(HIDDEN, str(record.msg) % values)
    except (TypeError, ValueError):
        return f"{HIDDEN} from {record.module}, line {record.lineno}"


def _shown(value: object, is_ours: bool) -> object:
    if isinstance(value, BaseException):
        return _named(value)
    return value if is_ours or isinstance(value, int | float) else HIDDEN


def _named(error: BaseException) -> str:
    kind = type(error)
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = os.strerror(error.errno)
    return f"{name}: {code}" if code else name


def _trace(error: BaseException | None) -> str:
    errors: list[BaseException] = []
    while error and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    parts = ["".join(traceback.format_tb(one.__traceback__)) + _named(one) for one in errors]
    return "Traceback (most recent call last):\n" + "\nwhich led to:\n".join(reversed(parts))
