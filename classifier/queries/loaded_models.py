"""The models that this process keeps in memory. A stored file never changes, so its name is key."""

from __future__ import annotations

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.files.storage import default_storage

from classifier.ml.recipes import SEMANTIC
from classifier.queries.embedder import site_embedder

if TYPE_CHECKING:
    from classifier.ml import TextClassifier

# What a model costs beside its file's arrays.
OVERHEAD_BYTES = 2**20

# Each with its size, the least recently used first.
_models: OrderedDict[str, tuple[TextClassifier, int]] = OrderedDict()
_guard, _loading = threading.Lock(), threading.Lock()


def load_model(file_name: str) -> TextClassifier:
    """Loading one holds up no caller of another that is loaded already."""
    if (model := _kept(file_name)) is not None:
        return model
    with _loading:
        model = _kept(file_name)
        return _load(file_name) if model is None else model


def is_loaded(file_name: str) -> bool:
    return file_name in _models


def _kept(file_name: str) -> TextClassifier | None:
    with _guard:
        if file_name not in _models:
            return None
        _models.move_to_end(file_name)
        return _models[file_name][0]


def _load(file_name: str) -> TextClassifier:
    from classifier.ml import TextClassifier

    with default_storage.open(file_name) as file:
        model, size = TextClassifier.load(file), file.size + OVERHEAD_BYTES
    if model.recipe == SEMANTIC:
        site_embedder()
    with _guard:
        _models[file_name] = model, size
        room = settings.MODEL_CACHE_MB * 2**20
        while len(_models) > 1 and sum(size for _, size in _models.values()) > room:
            _models.popitem(last=False)
    return model
