"""Text to features to a model to metrics. No Django, and no heavy import until it is needed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from classifier.ml.model import TextClassifier
    from classifier.ml.text.features import sharing_features

__all__ = ["TextClassifier", "sharing_features", "warm_up"]


def __getattr__(name: str) -> Any:
    if name == "TextClassifier":
        from classifier.ml.model import TextClassifier

        return TextClassifier
    if name == "sharing_features":
        from classifier.ml.text.features import sharing_features

        return sharing_features
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that no later call waits."""
    from classifier.ml.model import TextClassifier

    texts = ["球队 wins", "球队 loses", "股票 rises", "股票 falls"] * 3
    TextClassifier().fit(texts, [0, 0, 1, 1] * 3).answer(texts)
    TextClassifier().fit(texts * 5, range(60)).answer(texts)  # for the sparse kernels
