"""Writing an entry of a project's history."""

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
