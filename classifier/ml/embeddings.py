"""Texts as sentence embeddings, for the optional `semantic` recipe.

Only `Embedder.download` ever uses the network.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from classifier.errors import UserError, gettext_noop

if TYPE_CHECKING:
    from classifier.ml.arrays import Array
    from classifier.ml.text.encoder import Encoder


DEFAULT_SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FILES = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "model.safetensors",
)
_FINGERPRINT_BYTES = 1 << 20


def is_installed() -> bool:
    return all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers")))


class Embedded(str):
    """A text that carries the vector that the current embedder gave for it."""

    vector: "Array"

    def __new__(cls, text: str, vector: "Array") -> Self:
        embedded = super().__new__(cls, text)
        embedded.vector = vector
        return embedded

    def __getnewargs__(self) -> tuple[str, "Array"]:  # type: ignore[override]
        return str(self), self.vector


class Embedder:
    """A sentence-transformers model of the BERT family: a Hugging Face name, or a folder."""

    def __init__(self, source: str | Path = DEFAULT_SOURCE) -> None:
        self.source = str(source)

    def download(self) -> None:
        """Fetch the model into Hugging Face's cache, unless it is a folder, and check it."""
        self._find(online=True)
        self.embed([""])

    def is_ready(self) -> bool:
        """Whether the extra is installed and the model is on this computer."""
        try:
            return bool(self.key)
        except UserError:
            return False

    @cached_property
    def key(self) -> str:
        """Changes when the vectors would. It is the same wherever the model is kept."""
        digest = hashlib.sha256()
        for name in _FILES:
            path = self._folder / name
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - 4 * _FINGERPRINT_BYTES))
                digest.update(file.read(_FINGERPRINT_BYTES))
        return digest.hexdigest()[:16]

    def embed(
        self, texts: Sequence[str], progress: Callable[[float], object] | None = None
    ) -> "Array":
        """[n, D] float32, rows of unit length. Only the start of a long text is read."""
        return self._encoder.encode(texts, progress)

    @cached_property
    def _encoder(self) -> "Encoder":
        folder = self._folder
        from classifier.ml.text.encoder import Encoder

        try:
            return Encoder(folder)
        except Exception as error:  # the readers of its files raise plain Exceptions
            raise self._unusable(str(error)) from error

    @cached_property
    def _folder(self) -> Path:
        return self._find(online=False)

    def _find(self, online: bool) -> Path:
        if not is_installed():
            raise UserError(
                gettext_noop(
                    "The semantic recipe is not installed. In the nbweb folder, run: pip install "
                    '".[semantic]"'
                )
            )
        folder = Path(self.source)
        if not folder.is_dir():
            folder = self._snapshot(online)
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise self._unusable(", ".join(missing))
        return folder

    def _snapshot(self, online: bool) -> Path:
        from huggingface_hub import snapshot_download

        options: dict[str, Any] = {"allow_patterns": list(_FILES), "local_files_only": not online}
        try:
            return Path(snapshot_download(self.source, **options))
        except Exception as error:  # a bad name, a refusal, or any of the HTTP client's errors
            if not online:
                message = gettext_noop(
                    "The embedding model “%(source)s” is not on this computer. Download it, or "
                    "name its folder."
                )
                raise UserError(message, source=self.source) from error
            raise UserError(
                gettext_noop("The embedding model “%(source)s” could not be fetched: %(reason)s"),
                source=self.source,
                reason=str(error).partition("\n")[0],
            ) from error

    def _unusable(self, detail: str) -> UserError:
        return UserError(
            gettext_noop(
                "“%(source)s” is not a complete sentence-transformers model of the BERT family "
                "(%(detail)s)."
            ),
            source=self.source,
            detail=detail,
        )


_current = Embedder()


def set_default_source(source: str | Path) -> None:
    global _current
    if str(source) != _current.source:
        _current = Embedder(source)


def current() -> Embedder:
    """The embedder that the `semantic` recipe uses in this process."""
    return _current
