"""What a keyword model's answers for tags that it had not learnt say: of itself, and of them."""

from collections.abc import Sequence

from classifier.ml.confidence.thresholds import Sample
from classifier.ml.keywords.model import Keyword
from classifier.ml.keywords.suspects import find_suspects
from classifier.models import Field
from classifier.predictions.answers import stored_keywords
from classifier.predictions.out_of_fold import UnseenKeywords
from classifier.versions.suspects import MOST_SUSPECTS
from classifier.versions.training.cross_validation import CrossCheck
from classifier.versions.training.examples import Examples


def cross_check(
    field: Field, tagged: Examples, tags: Sequence[list[int]], found: Sequence[list[Keyword]]
) -> CrossCheck:
    """`found` has the keywords and runners-up for each of `tagged`, and `tags` its label ids."""
    stored, offered = stored_keywords(field, tagged.texts.tolist(), found)
    claims = [
        (chance, keyword in tags[row], place > 0)
        for row in tagged.unbiased.nonzero()[0].tolist()
        for place, (keyword, chance) in enumerate(
            zip(stored[row][0], stored[row][3] or (), strict=False)
        )
    ]
    ranking = [
        (int(tagged.ids[row]), tags[row], better, disputed)
        for row, better, disputed in find_suspects(tags, offered, MOST_SUSPECTS)
    ]
    sample = Sample.of(*([claim[column] for claim in claims] for column in range(3)))
    return CrossCheck(sample, ranking, UnseenKeywords.of(stored))
