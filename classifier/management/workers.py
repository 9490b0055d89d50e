"""The worker's processes: one for each queue, so that a short job never waits for a long one."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection

THREADS = {"long": 2, "short": 4, "network": 8}
LEAVING_SECONDS = 5
# Pages come first when the cores are busy. Long jobs also give way to short ones.
NICENESS = {"long": 15, "short": 5, "network": 5}
WINDOWS_BELOW_NORMAL = 0x4000


@contextmanager
def workers(threads: Mapping[str, int]) -> Iterator[None]:
    """Keep a process running for each queue, for as long as the block lasts."""
    # Leave the block in good order when a service manager stops us, as on Ctrl+C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # A worker ends when this pipe closes, which happens even if we are killed.
    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    stopping = threading.Event()
    keepers = [
        threading.Thread(target=_keep_running, args=(queue, count, lifeline, stopping))
        for queue, count in threads.items()
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        our_end.close()
        for keeper in keepers:
            keeper.join()


def _keep_running(
    queue: str, threads: int, lifeline: Connection, stopping: threading.Event
) -> None:
    while not stopping.is_set():
        process = multiprocessing.get_context("spawn").Process(
            target=_work, args=(queue, threads, lifeline)
        )
        process.start()
        process.join()
        stopping.wait(1)


def _work(queue: str, threads: int, lifeline: Connection) -> None:
    # Ctrl+C reaches the whole group, but the parent decides when a worker ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _lower_priority(NICENESS[queue])
    import django
    from django.conf import settings
    from django.utils.module_loading import import_string

    django.setup()
    from classifier import ml, tasks
    from classifier.management.base import prepare_lasting_process
    from classifier.predictions.preloading import warm_in_background

    prepare_lasting_process()
    preparations: dict[str, Callable[[], object]] = {
        "long": ml.warm_up,
        "short": partial(warm_in_background, with_urls=False),
        "network": partial(tasks.repeat_forever, tasks.PERIODIC_TASKS),
    }
    watching = partial(tasks.watch_forever, queue, threads)
    for background in (partial(_end_with_parent, lifeline), watching, preparations[queue]):
        threading.Thread(target=background, daemon=True).start()
    import_string(settings.CELERY_APP).WorkController(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        # Threads, since forking is neither portable nor safe with Numba.
        pool_cls="threads",
        concurrency=threads,
        prefetch_multiplier=10,
        use_eventloop=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def _lower_priority(niceness: int) -> None:
    """Before any thread starts, since on Linux each thread inherits a priority of its own."""
    if sys.platform == "win32":
        import ctypes

        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, WINDOWS_BELOW_NORMAL)
    else:
        os.nice(niceness)


def _end_with_parent(lifeline: Connection) -> None:
    # A worker imports this module before Django is set up.
    from classifier.jobs import runner
    from classifier.jobs.workers import own_folder, remove_folder, sign_off

    try:
        lifeline.recv()
    except (EOFError, BrokenPipeError):
        # Jobs that cannot be handed back now are released once this process is seen to be gone.
        threading.Timer(LEAVING_SECONDS, os._exit, [0]).start()
        runner.hand_back_jobs()
        sign_off()
        remove_folder(own_folder().name)
    finally:
        os._exit(0)
