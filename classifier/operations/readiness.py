"""Whether everything that the product needs is there. Each part is really tried."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from classifier.jobs import dispatch, workers
from classifier.models import Job, Project

logger = logging.getLogger(__name__)

# Anyone may ask, so asking must be cheap, and must not fill the server's threads in an outage.
FRESH_SECONDS = 1
_checking = threading.Lock()
_last: tuple[float, dict[str, bool]] | None = None


def readiness() -> dict[str, bool]:
    global _last
    if _checking.acquire(blocking=_last is None):
        try:
            if not _last or time.monotonic() - _last[0] >= FRESH_SECONDS:
                passed = {name: _passes(name, check) for name, check in _checks().items()}
                _last = time.monotonic(), passed
        finally:
            _checking.release()
    assert _last
    return _last[1]


def _checks() -> dict[str, Callable[[], bool]]:
    parts = {"database": _database_answers, "broker": _broker_answers, "storage": _storage_keeps}
    return parts | {f"{queue}_worker": partial(_is_served, queue) for queue in Job.Queue.values}


def _passes(name: str, check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception as error:
        logger.warning("Not ready: %s (%s)", name, error)
        return False


def _database_answers() -> bool:
    return Project.objects.count() >= 0


def _broker_answers() -> bool:
    with dispatch.broker() as connection:
        return connection.default_channel is not None


def _storage_keeps() -> bool:
    name = default_storage.save(f"ready-{uuid.uuid4().hex}", ContentFile(b"ready"))
    default_storage.delete(name)
    return True


def _is_served(queue: str) -> bool:
    return queue in workers.served_queues()
