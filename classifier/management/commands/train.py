from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.jobs.queueing import new_job
from classifier.management.base import NbwebCommand, add_project_and_field, field_from
from classifier.ml import sharing_features
from classifier.ml.recipes.registry import RECIPES
from classifier.models import Version
from classifier.versions.requests import TRAIN, training_arguments
from classifier.versions.training.job import train


class Command(NbwebCommand):
    help = "Train a new version of each field of a project, and report how good it is."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument("--recipe", metavar="R", help=f"One of {', '.join(RECIPES)}.")
        parser.add_argument(
            "--holdout", type=float, metavar="SHARE", help="The share to score on, such as 0.3."
        )
        parser.add_argument("--seed", type=int, metavar="N", help="Seeds the model's own choices.")
        parser.add_argument(
            "--top-words", type=int, metavar="N", help="The size of a Bayes recipe's vocabulary."
        )
        parser.add_argument(
            "--k", type=float, help="A Bayes recipe's smoothing. The default is 0.5."
        )

    def handle(self, *_: Any, **options: Any) -> None:
        field = field_from(options)
        names = ("recipe", "holdout", "seed", "top_words", "k")
        arguments = training_arguments(*(options[name] for name in names))
        fields = [field] if options["field"] else field.project.all_fields
        results, lines, failures = {}, [], []
        with sharing_features() if len(fields) > 1 else nullcontext():
            for one in fields:
                heading = f"{one.name}: " if len(fields) > 1 else ""
                try:
                    result = self.run_here(new_job(TRAIN, one, None, arguments), train)
                except CommandError as error:
                    # A field that has no tags yet must not keep the others from training.
                    failures.append(f"{heading}{error}")
                    continue
                del result["url"]
                results[one.name] = result
                lines.append(heading + _in_words(one.versions.get(number=result["version"])))
        if not results:
            raise CommandError("\n".join(failures))
        for failure in failures:
            self.stderr.write(failure, str)
        untrained = {"version": None, "live": False, "accuracy": None, "macro_f1": None}
        self.say(results.get(field.name, untrained) | {"fields": results}, "\n".join(lines))


def _in_words(version: Version) -> str:
    standing = "waits for an admin" if version.waiting else "did not go live"
    standing = "is live" if version.is_live else standing
    lines = [f"Version {version.number} ({version.recipe}) {standing}. {version.reason}"]
    evaluation = version.evaluation
    if evaluation and evaluation.report.get("keywords"):
        figures = "Precision {precision:.1%}, recall {recall:.1%}, F1 {micro_f1:.1%}, on {count:,}"
        method = evaluation.get_method_display().lower()
        lines.append(f"{figures.format(**evaluation.report)} documents ({method}).")
    elif evaluation:
        low, high = evaluation.report["interval"]
        lines.append(
            f"Accuracy {evaluation.accuracy:.1%} ({low:.1%} to {high:.1%}), "
            f"macro F1 {evaluation.macro_f1:.1%}, on {evaluation.count:,} documents "
            f"({evaluation.get_method_display().lower()})."
        )
    else:
        lines.append("There was no imported or blind tag to score it on.")
    return "\n".join(lines)
