"""The recipes by name. Each is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

from classifier.errors import UserError, gettext_noop

if TYPE_CHECKING:
    from classifier.ml.protocol import Recipe, Settings


SEMANTIC = "semantic"
_CLASSES = {
    "auto": "auto.Auto",
    "linear": "linear.Linear",
    "bayes-jieba": "bayes.BayesJieba",
    "bayes-nltk": "bayes.BayesNltk",
    SEMANTIC: "semantic.Semantic",
}
RECIPES = tuple(name for name in _CLASSES if name != SEMANTIC)  # those that need no download
LEARN_FROM_NAMES = ("auto", SEMANTIC)  # they can suggest a label that has no tag
# The settings that only some recipes use.
OWN_SETTINGS = {
    "auto": ("untagged",),
    SEMANTIC: ("untagged", "language_model"),
    "bayes-jieba": ("top_words", "k"),
    "bayes-nltk": ("top_words", "k"),
}


def make_recipe(name: str, settings: "Settings") -> "Recipe":
    if name not in _CLASSES:
        raise UserError(
            gettext_noop("There is no recipe called “%(name)s”. Choose one of: %(recipes)s."),
            name=name,
            recipes=", ".join(_CLASSES),
        )
    module, class_name = _CLASSES[name].split(".")
    return getattr(import_module(f"classifier.ml.recipes.{module}"), class_name)(settings)
