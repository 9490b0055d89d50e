"""Writing an entry of a project's history."""

from django.contrib.auth.models import User

from classifier.models import Event, Project


def record(
    project: Project,
    user: User | None,
    kind: Event.Kind,
    template: str,
    /,
    **values: str | int | float,
) -> Event:
    """Add an entry to the history. Call it inside the change's own transaction."""
    return Event.objects.create(
        project=project, user=user, kind=kind, template=template, values=values
    )
