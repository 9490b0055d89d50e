"""Getting a web process ready to answer, in the background, so that no request has to."""

import logging
import threading
import time

from django.db import Error as DatabaseError
from django.db import connection
from django.urls import get_resolver

from classifier.models import Project
from classifier.queries.answers import answerer

logger = logging.getLogger(__name__)

WARMED_PROJECTS = 3
_warm = threading.Event()
_warm.set()


def warm_in_background() -> None:
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()


def is_warm(patience: float = 0) -> bool:
    """False while a model's code is being loaded or, after an upgrade, compiled."""
    return _warm.wait(patience)


def _warm_up() -> None:
    _ = get_resolver().url_patterns
    # Until there is a model nothing needs this, and by then the worker has compiled the code.
    while not (projects := _answering_projects()):
        time.sleep(0.5)
    _warm.clear()
    try:
        for project in projects:
            live = answerer(project)
            live.answer(["新闻 news"])
            live.model.explain("新闻 news")
            live.model.word_weights(["news"])
            _warm.set()
    except Exception:
        logger.exception("Could not load a live version")
    finally:
        _warm.set()
        connection.close()


def _answering_projects() -> list[Project]:
    try:
        return list(Project.objects.exclude(live=None).order_by("-live")[:WARMED_PROJECTS])
    except DatabaseError:
        connection.close()
        return []
