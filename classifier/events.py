"""Writing an entry of a project's history."""

from collections.abc import Callable

from django.contrib.auth.models import User

from classifier.errors import gettext_noop
from classifier.models import Event, Field, Project

# These kinds of event are people's work, though they have no account here.
TAGGED_IN_WORDPRESS = gettext_noop("Took in tags that people set in %(name)s")


def record(
    about: Project | Field,
    user: User | None,
    kind: Event.Kind,
    template: str,
    /,
    **values: str | int | float,
) -> Event:
    """Add an entry to the history. Call it inside the change's own transaction."""
    project, field = (about.project, about) if isinstance(about, Field) else (about, None)
    return Event.objects.create(
        project=project, field=field, user=user, kind=kind, template=template, values=values
    )


class RunningTotal:
    """One entry for tags that change in many batches. The first batch puts it in the history."""

    def __init__(self, field: Field, template: str, **values: str) -> None:
        self._event = Event(
            project=field.project,
            field=field,
            kind=Event.Kind.TAGS,
            template=template,
            values={"count": 0, **values},
        )

    def add(self, change: Callable[[Event], int]) -> None:
        """`change` gives its number of documents. Call this inside the batch's transaction."""
        self._event.save()
        self._event.values["count"] += change(self._event)
        self._event.save()
