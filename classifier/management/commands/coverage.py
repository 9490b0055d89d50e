from argparse import ArgumentTypeError
from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from classifier.coverage.periods import period_of
from classifier.coverage.report import Coverage
from classifier.management.base import NbwebCommand, add_project_and_field, field_from


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a day such as 2020-03-31.") from None


class Command(NbwebCommand):
    help = "Count a period's stories by label, and list what is rising."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        day: dict[str, Any] = {"type": _day, "metavar": "DAY"}
        parser.add_argument("--from", dest="first", help="Left out, it is 30 days long.", **day)
        parser.add_argument("--to", dest="last", help="Left out, the newest story's day.", **day)

    def handle(self, first: date | None, last: date | None, **options: Any) -> None:
        field = field_from(options)
        found = Coverage(field, period_of(field, first, last), over_time=False).as_json()
        shares, margins = found["estimated_shares"], found["margins"]
        lines = [
            "{from} to {to}: {stories} stories, {by_model} tagged by the model alone,"
            " {untagged} untagged.".format_map(found),
            *(f"{count}\t{name}" for name, count in found["labels"].items()),
            *["Estimated shares:"] * bool(shares),
            *(
                f"{share:.1%}{f' ±{100 * margins[name]:.1f}' if name in margins else ''}\t{name}"
                for name, share in shares.items()
            ),
            *["Rising:"] * bool(found["rising"]),
            *(f"{len(one['documents'])}\t{' '.join(one['words'])}" for one in found["rising"]),
        ]
        self.say(found, "\n".join(lines))
