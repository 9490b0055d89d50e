"""Bytes to rows and back. No Django here; heavy libraries load only for their own format."""

from classifier.files.reading import preview, read
from classifier.files.rows import (
    PLACE_NAME,
    ChoiceError,
    Choices,
    Column,
    Preview,
    Question,
    Row,
    Source,
)

__all__ = [
    "PLACE_NAME",
    "ChoiceError",
    "Choices",
    "Column",
    "Preview",
    "Question",
    "Row",
    "Source",
    "preview",
    "read",
]
