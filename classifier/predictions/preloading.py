"""Getting a web process ready to answer, in the background, so that no request has to."""

import gc
import logging
import threading
import time
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.urls import get_resolver

from classifier.errors import UserError
from classifier.models import Project
from classifier.models.compiled import compiled_once
from classifier.predictions.answers import answerer
from classifier.predictions.loaded_models import is_loaded, load_model

logger = logging.getLogger(__name__)

WARMED_PROJECTS = 3
WATCH_SECONDS = 0.1
_warm = threading.Event()
_warm.set()


def warm_in_background() -> None:
    threading.Thread(target=_keep_warm, name="warm-up", daemon=True).start()


def is_warm(patience: float = 0) -> bool:
    """False while a model's code is being loaded or, after an upgrade, compiled."""
    return _warm.wait(patience)


def _keep_warm() -> None:
    _warm_up()
    # Or each full collection would stall a request to walk through Numba's and Django's objects.
    gc.freeze()
    _load_coming_models()


def _warm_up() -> None:
    for urls in (settings.ROOT_URLCONF, settings.API_URLCONF):
        _ = get_resolver(urls).url_patterns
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


def _load_coming_models() -> None:
    """Load a new version before it goes live, in the projects that this process answers for."""
    seen: set[str] = set()
    while True:
        time.sleep(WATCH_SECONDS)
        try:
            coming = {name for live, name in _coming_files() if is_loaded(live)}
            fresh, seen = coming - seen, coming
            for name in fresh:
                load_model(name).answer(["新闻 news"])
        except DatabaseError:
            connection.close()
        except (OSError, UserError):
            logger.debug("A training ended without its version")


@compiled_once
def _coming_files() -> QuerySet[Any]:
    projects = Project.objects.exclude(coming_file="").exclude(live=None)
    return projects.values_list("live__file", "coming_file")


def _answering_projects() -> list[Project]:
    try:
        return list(Project.objects.exclude(live=None).order_by("-live")[:WARMED_PROJECTS])
    except DatabaseError:
        connection.close()
        return []
