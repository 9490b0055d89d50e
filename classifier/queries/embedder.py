"""The sentence-embedding model that the site's `semantic` versions share."""

from classifier.ml import embeddings
from classifier.ml.recipes import RECIPES, SEMANTIC
from classifier.models import EmbeddingModel


def site_source() -> str:
    return EmbeddingModel.objects.values_list("source", flat=True).first() or ""


def site_embedder() -> embeddings.Embedder:
    """Also makes it the one that this process's models use."""
    embeddings.set_default_source(site_source() or embeddings.DEFAULT_SOURCE)
    return embeddings.current()


def recipe_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in (*RECIPES, *([SEMANTIC] if site_source() else []))]
