"""Getting a web process ready to answer, in the background, so that no request has to."""

import gc
import logging
import threading
import time

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.urls import get_resolver

from classifier.models import Field
from classifier.predictions.answers import answerer

logger = logging.getLogger(__name__)

WARMED_FIELDS = 3
_warm = threading.Event()
_warm.set()


def warm_in_background(*, with_urls: bool = True) -> None:
    threading.Thread(target=_prepare, args=[with_urls], name="warm-up", daemon=True).start()


def is_warm(patience: float = 0) -> bool:
    """False while a model's code is being loaded or, after an upgrade, compiled."""
    return _warm.wait(patience)


def _prepare(with_urls: bool) -> None:
    if with_urls:
        for urls in (settings.ROOT_URLCONF, settings.API_URLCONF):
            _ = get_resolver(urls).url_patterns
    _warm_up()
    # Unfrozen, Numba's and Django's objects would stall a request at each full collection.
    gc.freeze()
    connection.close()


def _warm_up() -> None:
    # Until there is a model nothing needs this, and by then the worker has compiled the code.
    while not (fields := _answering_fields()):
        time.sleep(0.5)
    _warm.clear()
    try:
        for field in fields:
            live = answerer(field)
            live.answer(["新闻 news"])
            if not field.takes_keywords:
                live.model.explain("新闻 news")
                live.model.word_weights(["news"])
            _warm.set()
    except Exception:
        logger.exception("Could not load a live version")
    finally:
        _warm.set()


def _answering_fields() -> list[Field]:
    try:
        return list(Field.objects.exclude(live=None).order_by("-live")[:WARMED_FIELDS])
    except DatabaseError:
        connection.close()
        return []
