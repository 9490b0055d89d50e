"""The bylines of a project's training documents that are not muted yet."""

from django.db.models.functions import Left, Length, Right

from classifier.ml.bylines import EDGE, find_bylines
from classifier.models import Document, Project
from classifier.queries.training import training_documents
from classifier.queries.words import fold_word

NEWEST = 3000


def unmuted_bylines(project: Project) -> list[tuple[str, int]]:
    ids = list(training_documents(project).order_by("-pk").values_list("pk", flat=True)[:NEWEST])
    rows = Document.objects.filter(pk__among=ids).order_by("pk")
    edges = [
        f"{start}\n{end}" if length > 2 * EDGE else start + end[len(start) + len(end) - length :]
        for start, end, length in rows.values_list(
            Left("text", EDGE), Right("text", EDGE), Length("text")
        )
    ]
    muted = set(map(fold_word, project.muted_words.splitlines()))
    return [row for row in find_bylines(edges) if fold_word(row[0]) not in muted]
