"""Which forms have been sent, and how they were answered. The database's key picks one winner."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.models import Submission

KEPT = timedelta(minutes=10)
PATIENCE_SECONDS = 60
UNFINISHED = gettext_noop("This was sent already, and has not finished. Look again in a moment.")


def claim_submission(key: str) -> str | None:
    """None for the first to come, who must finish it. The others wait for the first's answer."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        submission, is_first = Submission.objects.get_or_create(key=key)
        if is_first or submission.answer:
            return submission.answer or None
        time.sleep(0.05)
    raise UserError(UNFINISHED)


def finish_submission(key: str, answer: str | None) -> None:
    """With no answer, the same form may be sent again."""
    submission = Submission.objects.filter(key=key)
    # The work is done, and its page must say so even if this cannot be noted.
    with suppress(DatabaseError):
        if answer:
            submission.update(answer=answer)
        else:
            submission.delete()


def forget_submissions() -> None:
    Submission.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
