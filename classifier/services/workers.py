"""Which workers are alive."""

from datetime import timedelta

from django.utils import timezone

from classifier.models import WorkerBeat
from classifier.services import jobs, processes

BEAT_SECONDS = 10
ALIVE_FOR = timedelta(seconds=3 * BEAT_SECONDS)


def beat(queue: str) -> None:
    now = timezone.now()
    WorkerBeat.objects.update_or_create(
        process=processes.own_folder().name, defaults={"queue": queue, "beat_at": now}
    )
    WorkerBeat.objects.filter(beat_at__lt=now - ALIVE_FOR).delete()


def sign_off() -> None:
    WorkerBeat.objects.filter(process=processes.own_folder().name).delete()


def served_queues() -> set[str]:
    beats = WorkerBeat.objects.filter(beat_at__gte=timezone.now() - ALIVE_FOR)
    return set(beats.exclude(process__in=processes.dead_names()).values_list("queue", flat=True))


def clear_up() -> None:
    """After the processes that died: their jobs, their beats, and last their scratch files."""
    dead = processes.dead_names()
    jobs.release_stale_jobs()
    for name in dead:
        WorkerBeat.objects.filter(process=name).delete()
        processes.remove_folder(name)
