"""A classifier's settings, kept the way scikit-learn expects. scikit-learn is not needed."""

import inspect
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Self

from classifier.errors import UserError, gettext_noop
from classifier.ml.inputs import text_list
from classifier.ml.protocol import Settings

_LONGEST_WORD = 1000


class Estimator:
    def __init__(
        self,
        recipe: str = "auto",
        *,
        top_words: int | None = None,
        k: float = 0.5,
        stop_words: Iterable[str] | None = None,
        dictionary: Iterable[str] | None = None,
        muted_words: Iterable[str] | None = None,
        seed: int = 0,
    ) -> None:
        self.recipe = recipe
        self.top_words = top_words
        self.k = k
        self.stop_words = stop_words
        self.dictionary = dictionary
        self.muted_words = muted_words
        self.seed = seed

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(Estimator).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise UserError(gettext_noop("There is no setting called “%(name)s”."), name=name)
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}(recipe={self.recipe!r})"

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this."""
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, two_d_array=False, string=True),
        )

    def _checked_settings(self) -> Settings:
        top_words: Any = self.top_words
        k: Any = self.k
        seed: Any = self.seed
        valid = {
            "top_words": top_words is None
            or (isinstance(top_words, Integral) and int(top_words) > 0),
            "k": isinstance(k, Real) and 0 < float(k) < 1e9,
        }
        for name, is_valid in valid.items():
            if not is_valid:
                raise UserError(gettext_noop("%(name)s must be a number above 0."), name=name)
        if not isinstance(seed, Integral) or int(seed) < 0:
            raise UserError(gettext_noop("The seed must be a whole number, 0 or more."))
        return Settings(
            top_words=None if top_words is None else int(top_words),
            k=float(k),
            stop_words=None if self.stop_words is None else _word_set(self.stop_words),
            dictionary=() if self.dictionary is None else tuple(text_list(self.dictionary)),
            muted_words=() if self.muted_words is None else _word_set(self.muted_words),
            seed=int(seed),
        )


def _word_set(words: Iterable[str]) -> tuple[str, ...]:
    distinct = {word.strip() for word in text_list(words)} - {""}
    if max(map(len, distinct), default=0) > _LONGEST_WORD:
        raise UserError(
            gettext_noop("A stop word or muted word may have at most %(limit)s characters."),
            limit=_LONGEST_WORD,
        )
    return tuple(sorted(distinct))
