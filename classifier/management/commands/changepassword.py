import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User

from classifier.accounts.users import end_access


class Command(changepassword.Command):
    help = "Reset an account's password, and end its sessions, API tokens and links."

    def handle(self, *arguments: Any, **options: Any) -> str:
        name = options["username"] or getpass.getuser()
        done = super().handle(*arguments, **options)
        end_access(User.objects.get(username=name))
        return f"{done}. The account's sessions, API tokens and links have ended."
