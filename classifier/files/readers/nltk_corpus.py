"""`nltk:movie_reviews`, from the NLTK data that the user has. Nothing is downloaded."""

from pathlib import Path

from classifier.errors import UserError, gettext_noop
from classifier.files.rows import Source
from classifier.files.tables import Records, Table

PREFIX = "nltk:"
TRAINING = Source("nltk:movie_reviews", Path())
TEST = Source("nltk:movie_reviews:test", Path())
_TEST_REVIEWS = 200  # The last of each label.
_ROLES = {"id": "id", "text": "text", "label": "label"}


def read_corpus(name: str) -> Table:
    if name not in (TRAINING.name, TEST.name):
        raise UserError(
            gettext_noop("%(name)s is not known. The one NLTK corpus is nltk:movie_reviews."),
            name=name,
        )
    import nltk.data
    from nltk.corpus.reader import CategorizedPlaintextCorpusReader

    for resource in ("corpora/movie_reviews", "corpora/movie_reviews.zip/movie_reviews/"):
        try:
            root = nltk.data.find(resource)
            break
        except LookupError:
            continue
    else:
        raise UserError(
            gettext_noop(
                "NLTK's movie_reviews corpus is not on this computer. "
                "Get it with: python -m nltk.downloader movie_reviews"
            )
        )
    corpus = CategorizedPlaintextCorpusReader(root, r"(neg|pos)/.*\.txt", cat_pattern=r"(\w+)/")
    part = slice(-_TEST_REVIEWS, None) if name == TEST.name else slice(-_TEST_REVIEWS)
    files = [(f, label) for label in corpus.categories() for f in corpus.fileids(label)[part]]

    def records() -> Records:
        for number, (file, label) in enumerate(files, 1):
            yield number, [file, corpus.raw(file), label]

    return Table(name, "nltk", records, lambda n: n / len(files), header=[*_ROLES], roles=_ROLES)
