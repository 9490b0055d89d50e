"""Sending the Celery message that wakes a worker, from a thread, so that no page waits for it.

A lost message costs half a second: an idle worker looks for jobs that often by itself.
"""

import logging
import threading
from contextlib import suppress
from queue import Full, Queue
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)

_unsent: Queue[str] = Queue(maxsize=100)


def wake(queue: str) -> None:
    with suppress(Full):
        _unsent.put_nowait(queue)


def start_sending() -> None:
    """For processes that last. A command would end before Celery had been imported."""
    threading.Thread(target=_send_forever, name="dispatch", daemon=True).start()


def broker() -> Any:
    app = import_string(settings.CELERY_APP)
    return app.connection_for_write(transport_options={"max_retries": 0})


def _send_forever() -> None:
    was_sent = True
    while True:
        queue = _unsent.get()
        try:
            with broker() as connection:
                app = import_string(settings.CELERY_APP)
                app.send_task("take_jobs", [queue], queue=queue, connection=connection)
            was_sent = True
        except Exception as error:
            if was_sent:
                logger.warning("The broker is out of reach (%s). Jobs start a little late.", error)
            was_sent = False
