"""Who is in a project, and in which role."""

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import Event, Member, Project, Role

CHANGES = {
    Role.VIEWER: gettext_noop("Made %(name)s a viewer"),
    Role.EDITOR: gettext_noop("Made %(name)s an editor"),
    Role.ADMIN: gettext_noop("Made %(name)s an admin"),
    None: gettext_noop("Removed %(name)s from the project"),
}


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None, by: User | None) -> None:
    """Add a member, change their role, or with no role remove them."""
    if role != Role.ADMIN:
        admins = project.members.filter(role=Role.ADMIN, user__is_active=True).select_for_update()
        if user == by and not user.is_superuser and [m.user_id for m in admins] == [user.pk]:
            raise UserError(gettext_noop("You are the only admin. Make someone else one first."))
        # A former admin's invitations end, or they could let themselves back in.
        if not user.is_superuser:
            project.invitations.filter(made_by=user).delete()
    if role:
        Member.objects.update_or_create(project=project, user=user, defaults={"role": role})
    else:
        project.members.filter(user=user).delete()
    record(project, by, Event.Kind.SETTINGS, CHANGES[role], name=user.username)
