from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from classifier.datasets.classifying import answer_rows, write_classified
from classifier.errors import UserError
from classifier.management.base import NbwebCommand, add_project_and_field, field_from, progress_bar
from classifier.management.reading import add_reading_options, choices_from, source_at
from classifier.predictions.answers import answerer, get_version


class Command(NbwebCommand):
    help = "Classify every row of a file, in order."

    def add_arguments(self, parser: CommandParser) -> None:
        add_project_and_field(parser)
        parser.add_argument("file")
        parser.add_argument("--model", type=int, metavar="N", help="Not the live version, but N.")
        parser.add_argument(
            "--out", type=Path, help="Write the rows and their answers to an .xlsx, .csv or .jsonl."
        )
        add_reading_options(parser, labelled=False)

    def handle(self, *_: Any, **options: Any) -> None:
        field = field_from(options)
        model = answerer(field, get_version(field, options["model"]))
        source, choices = source_at(options["file"]), choices_from(options)
        notes: list[UserError] = []
        with progress_bar("Classify") as progress:
            if path := options["out"]:
                count = write_classified(path, model, source, choices, progress, notes)
                self.say(
                    {"rows": count, "notes": list(map(str, notes))},
                    f"Rows written to {path}: {count:,}.",
                )
            else:
                for row, result in answer_rows(model, source, choices, progress, notes):
                    start = " ".join((row.title or row.text)[:60].split())
                    result["version"] = model.version.number
                    answers = "\t".join(map(_in_words, result["fields"].values()))
                    self.say(result, f"{answers}\t{result.get('problem', start)}")
        for note in notes:
            self.stderr.write(str(note), str)


def _in_words(result: dict[str, Any]) -> str:
    if not (result["labels"] or result["confidence"]):
        return "–\t\t"
    labels = "|".join(result["labels"]) or "(none)"
    if result["doubt"]:
        return f"{labels}\t–\tunsure: {result['doubt']}"
    sureness = "sure" if result["sure"] else "unsure"
    return f"{labels}\t{result['confidence']:.1%}\t{sureness}"
