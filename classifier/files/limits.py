"""Every stated limit on a file. `docs/files.md` lists them."""

from classifier.errors import UserError, gettext_noop

MB = 1024 * 1024

MAX_FILE_BYTES = 1024 * MB
MAX_UNPACKED_BYTES = 2048 * MB
MAX_WHOLE_BYTES = 32 * MB  # A feed, an article or a list: these are held in memory whole.
MAX_WORKBOOK_MEMORY = 1024 * MB
MAX_ARCHIVE_FILES = 200_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_SHEET_CELLS = 20_000_000
MAX_RECORD_CHARACTERS = 32_000_000  # One line, or one JSON value.
MAX_TEXT_CHARACTERS = 2_000_000
MAX_LABELS = 2_000
MAX_KEYWORDS = 200_000
MAX_LABEL_CHARACTERS = 200
MAX_NESTING = 32


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(
            gettext_noop("%(name)s is over the size limit of %(limit)s MB. Split it into parts."),
            name=name,
            limit=limit // MB,
        )


def check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(
            gettext_noop("%(name)s is over the limit of %(limit)s MB when unpacked."),
            name=name,
            limit=MAX_UNPACKED_BYTES // MB,
        )


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise UserError(
            gettext_noop("%(name)s is over the limit of %(limit)s columns."),
            name=name,
            limit=MAX_COLUMNS,
        )


def too_many_rows(name: str) -> UserError:
    return UserError(
        gettext_noop("%(name)s is over the limit of %(limit)s rows. Split it into parts."),
        name=name,
        limit=MAX_ROWS,
    )


def record_too_long(name: str) -> UserError:
    return UserError(
        gettext_noop(
            "%(name)s has a line or a record over the limit of %(limit)s characters. "
            "Save it with one document a line."
        ),
        name=name,
        limit=MAX_RECORD_CHARACTERS,
    )


def nested_too_deeply(name: str) -> UserError:
    return UserError(
        gettext_noop("%(name)s is nested deeper than the limit of %(limit)s levels."),
        name=name,
        limit=MAX_NESTING,
    )
