"""Telling the errors that are no fault of the program's, and saying them plainly."""

import errno
import sqlite3
from collections.abc import Iterator

from django.db import InterfaceError, OperationalError

from classifier.errors import UserError, gettext_noop

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# PostgreSQL's codes for a lost connection, a deadlock, too many clients and a shutdown.
PASSING_STATES = ("08", "40", "53300", "57P")
DISK_FULL = gettext_noop("The disk is full. Free some space, then try again.")
DISK_FULL_STATE = "53100"
BUCKET_AWAY = {"botocore.exceptions.ConnectionError", "botocore.exceptions.HTTPClientError"}


def explain(error: BaseException) -> UserError | None:
    """The plain reason for an error, or None for a bug."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, MemoryError):
        return UserError(gettext_noop("The machine ran out of memory."))
    for cause in _causes(error):
        if _is_disk_full(cause):
            return UserError(DISK_FULL)
        if _sqlite_code(cause) == sqlite3.SQLITE_IOERR:
            return UserError(gettext_noop("The disk is full or failing. Check it, then try again."))
        if _is_database_away(cause):
            return UserError(gettext_noop("The database is busy or out of reach. Try again soon."))
        if _is_bucket_away(cause):
            return UserError(gettext_noop("The file storage is out of reach. Try again soon."))
    return None


def is_outage(error: BaseException) -> bool:
    """Whether the same work may well succeed in a moment."""
    if isinstance(error, UserError):
        return False
    return any(_is_database_away(cause) or _is_bucket_away(cause) for cause in _causes(error))


def http_status(error: BaseException) -> int:
    """For an error that `explain` knows."""
    if isinstance(error, UserError):
        return 400
    return 503 if is_outage(error) else 507


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The first error is often hidden by a second, from the clean-up that it set off."""
    while error:
        yield error
        error = error.__context__


def _sqlite_code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_disk_full(error: BaseException) -> bool:
    return (
        getattr(error, "errno", None) in NO_ROOM
        or _sqlite_code(error) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == DISK_FULL_STATE
    )


def _is_database_away(error: BaseException) -> bool:
    if _sqlite_code(error) == sqlite3.SQLITE_BUSY:
        return True
    if isinstance(error, OperationalError | InterfaceError):
        # A connection that failed has no code at all.
        state = getattr(error.__cause__, "sqlstate", "not PostgreSQL")
        return state is None or state.startswith(PASSING_STATES)
    return False


def _is_bucket_away(error: BaseException) -> bool:
    # By name, as boto is optional and slow to import.
    names = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
    if "botocore.exceptions.ClientError" in names:
        return vars(error)["response"].get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    return bool(names & BUCKET_AWAY)
