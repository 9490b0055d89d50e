from functools import partial
from typing import Any

from django.core.management.base import CommandParser

from classifier.jobs.queueing import new_job
from classifier.management.base import NbwebCommand, add_project_and_field, field_from
from classifier.management.reading import add_reading_options, choices_from, source_at
from classifier.predictions.answers import get_version
from classifier.versions.evaluation import batch
from classifier.versions.evaluation.reports import evaluation_data
from classifier.versions.requests import EVALUATE


class Command(NbwebCommand):
    help = "Score a version on a labelled file."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument("file")
        parser.add_argument("--model", type=int, metavar="N", help="Not the live version, but N.")
        add_reading_options(parser, labelled=True)

    def handle(self, *_: Any, **options: Any) -> None:
        field = field_from(options)
        version = get_version(field, options["model"])
        job = new_job(EVALUATE, field, None, {"version": version.number})
        evaluate = partial(batch.evaluate, source_at(options["file"]), choices_from(options))
        result = self.run_here(job, evaluate)
        data = evaluation_data(field.evaluations.get(pk=result["evaluation"]))
        self.say(data, _in_words(data))
        for note in data["notes"]:
            self.stderr.write(note, str)


def _in_words(data: dict[str, Any]) -> str:
    low, high = data["interval"]
    first = "precision {precision:.1%}, recall {recall:.1%}, F1" if "recall" in data else "accuracy"
    lines = [
        f"Version {data['version']} on {data['count']:,} rows: "
        f"{first.format(**data)} {data['accuracy']:.1%} "
        f"({low:.1%} to {high:.1%}), micro F1 {data['micro_f1']:.1%}, "
        f"macro F1 {data['macro_f1']:.1%}.",
        "",
        "precision  recall      F1  support  label",
        *(
            "{precision:9.1%} {recall:7.1%} {f1:7.1%} {support:8,}  ".format(**scores) + name
            for name, scores in data["labels"].items()
        ),
    ]
    if data["skipped"]:
        lines.append(f"Rows left out for lack of a text or a person's label: {data['skipped']:,}.")
    if data["learnt"]:
        lines.append(f"Rows that the version learnt from, which flatter it: {data['learnt']:,}.")
    if data["unknown"]:
        lines.append(f"Retired or unknown labels, so errors: {', '.join(data['unknown'])}.")
    return "\n".join(lines)
