from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from classifier.access import projects_of
from classifier.accounts.members import set_role
from classifier.accounts.tokens import create_token
from classifier.accounts.users import named_account
from classifier.management.base import NbwebCommand
from classifier.models import Role
from classifier.projects.lookup import get_project


class Command(NbwebCommand):
    help = "Make an API token for a user, who is created if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--admin", action="store_true", help="Make the user a site admin.")
        parser.add_argument(
            "--project", help="Limit the token to this project, which a new member joins as editor."
        )
        parser.add_argument("--classify-only", action="store_true", help="Allow nothing else.")

    @transaction.atomic
    def handle(self, **options: Any) -> None:
        project = get_project(options["project"]) if options["project"] else None
        user = named_account(options["user"], site_admin=options["admin"])
        if project and not project.members.filter(user=user).exists():
            set_role(project, user, Role.EDITOR, None)
        secret = create_token(user, "nbweb token", project, options["classify_only"])
        if not projects_of(user).exists() and not user.is_superuser:
            hint = "Add them on a Members page, or use --project or --admin."
            self.stderr.write(f"{user.username} is in no project yet. {hint}", str)
        self.say({"token": secret}, secret)
