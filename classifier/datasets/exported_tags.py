"""What an export of ours says about its tags, when it is imported again."""

from classifier.datasets.export_rows import COLUMNS, MODEL_CONFIDENCE, MODEL_LABELS
from classifier.files.columns.fields import FIELD_PREFIX, ORIGIN, ORIGIN_PREFIX, stated_origin
from classifier.files.rows import FieldColumn, Row
from classifier.models import Origin
from classifier.models.documents import AUTOMATIC, BY_EDITORS


def origin_of(row: Row, column: FieldColumn, has_labels: bool) -> str:
    """The origin of a row's tags in one field. It is empty if the row leaves the field untagged."""
    said = stated_origin(row, column)
    if not has_labels:
        # A person's origin beside an empty cell is the answer "none of these".
        return Origin.IMPORTED if said in (Origin.IMPORTED, *BY_EDITORS) else ""
    is_answer = MODEL_LABELS in column.column or (
        column.is_first and MODEL_CONFIDENCE in row.extra and MODEL_LABELS not in row.extra
    )
    if is_answer:
        return Origin.MODEL
    return said if said in AUTOMATIC else Origin.IMPORTED


def own_columns(row: Row) -> dict[str, str]:
    """What an export says about a document is not one of the document's own columns.

    A field's column that is only kept keeps its origins, for the day that it becomes a field.
    """
    if ORIGIN not in row.header:
        return row.extra

    def is_own(name: str) -> bool:
        if name.startswith(ORIGIN_PREFIX):
            field = name.removeprefix(ORIGIN_PREFIX)
            return field in row.extra or FIELD_PREFIX + field in row.extra
        return name not in COLUMNS

    return {name: value for name, value in row.extra.items() if is_own(name)}
