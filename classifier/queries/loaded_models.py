"""The models that this process keeps in memory."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from django.core.files.storage import default_storage

if TYPE_CHECKING:
    from classifier.ml import TextClassifier


@lru_cache(maxsize=8)
def load_model(file_name: str) -> TextClassifier:
    """A stored file never changes, so its name is all that the cache needs."""
    from classifier.ml import TextClassifier

    with default_storage.open(file_name) as file:
        return TextClassifier.load(file)
