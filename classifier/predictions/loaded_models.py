"""The models that this process keeps in memory. A stored file never changes, so its name is key."""

from __future__ import annotations

import gc
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any, cast

from django.conf import settings
from django.core.files.storage import default_storage

from classifier.ml import embeddings
from classifier.ml.recipes.registry import RECIPES, SEMANTIC
from classifier.models import EmbeddingModel

if TYPE_CHECKING:
    from classifier.ml import TextClassifier
    from classifier.ml.keywords.model import KeywordModel

    Model = TextClassifier | KeywordModel


# Each with its size, the least recently used first.
_models: OrderedDict[str, tuple[Model, int]] = OrderedDict()
_guard, _loading = threading.Lock(), threading.Lock()


def load_model(file_name: str) -> TextClassifier:
    from classifier.ml import TextClassifier

    return cast(TextClassifier, _loaded(file_name, TextClassifier.load))


def load_keyword_model(file_name: str) -> KeywordModel:
    from classifier.ml.keywords.model import KeywordModel

    return cast(KeywordModel, _loaded(file_name, KeywordModel.load))


def _loaded(file_name: str, load: Callable[[IO[bytes]], Model]) -> Model:
    """Loading one holds up no caller of another that is loaded already."""
    if (model := _kept(file_name)) is not None:
        return model
    with _loading:
        model = _kept(file_name)
        return _load(file_name, load) if model is None else model


def _kept(file_name: str) -> Model | None:
    with _guard:
        if file_name not in _models:
            return None
        _models.move_to_end(file_name)
        return _models[file_name][0]


def _load(file_name: str, load: Callable[[IO[bytes]], Model]) -> Model:
    with default_storage.open(file_name) as file:
        model = load(file)
    size = bytes_held(model)
    if model.recipe == SEMANTIC:
        use_site_embedders()
    with _guard:
        _models[file_name] = model, size
        room = settings.MODEL_CACHE_MB * 2**20
        while len(_models) > 1 and sum(size for _, size in _models.values()) > room:
            _models.popitem(last=False)
    return model


def bytes_held(model: Model) -> int:
    """A model builds tables as it loads, so its file's size says little about its memory."""
    sizes: dict[int, int] = {}
    waiting: list[Any] = [model]
    while waiting:
        part = waiting.pop()
        if id(part) in sizes:
            continue
        sizes[id(part)] = sys.getsizeof(part)
        if isinstance(part, dict):
            waiting += [*part, *part.values()]
        elif isinstance(part, list | tuple | set | frozenset):
            waiting += part
        elif type(part).__module__.startswith(("classifier.ml", "scipy.sparse")):
            waiting += gc.get_referents(part)
        else:  # An array that is a view owns none of its bytes.
            waiting.append(getattr(part, "base", None))
    return sum(sizes.values())


def use_site_embedders() -> None:
    """Tell this process of the site's language models. The newest for a language trains."""
    for source, language in EmbeddingModel.objects.order_by("pk").values_list("source", "language"):
        embeddings.set_default_source(source, language)


def recipe_choices() -> list[tuple[str, str]]:
    return [
        (name, name)
        for name in (*RECIPES, *([SEMANTIC] if EmbeddingModel.objects.exists() else []))
    ]
