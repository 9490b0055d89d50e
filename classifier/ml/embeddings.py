"""Texts as vectors, by a pretrained language model. Only `Embedder.download` uses the network."""

import hashlib
import io
import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from classifier.errors import UserError, gettext_noop
from classifier.han import HAN_CHARACTER

if TYPE_CHECKING:
    from classifier.ml.arrays import Array
    from classifier.ml.text.encoder import Encoder

Report = Callable[[float], object] | None


class Default(NamedTuple):
    source: str
    megabytes: int


ANY_LANGUAGE = ""
DEFAULTS = {
    "zh": Default("google-bert/bert-base-chinese", 412),
    "en": Default("intfloat/e5-small-v2", 134),
    ANY_LANGUAGE: Default("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 480),
}
DEFAULT_SOURCE = DEFAULTS[ANY_LANGUAGE].source

_WEIGHTS = "model.safetensors"
_SENTENCE_FILES = ("modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
_FILES = ("config.json", *_SENTENCE_FILES, "tokenizer.json", _WEIGHTS)
_FINGERPRINT_BYTES = 1 << 20
_ENGLISH = {"the", "of", "to", "and", "for", "with", "is", "at", "from", "after", "by", "says"}
_KANA_OR_HANGUL = r"[\u3041-\u30fa\uac00-\ud7a3]"
_NOT_LATIN = r"[\u0370-\u1dff\u3040-\ud7a3]"
_loading = threading.Lock()


class Embedded(str):
    """A text that carries the vector that `current()` gave for it."""

    vector: "Array"

    def __new__(cls, text: str, vector: "Array") -> Self:
        embedded = super().__new__(cls, text)
        embedded.vector = vector
        return embedded

    def __getnewargs__(self) -> tuple[str, "Array"]:  # type: ignore[override]
        return str(self), self.vector


class Cache(Protocol):
    def __call__(
        self, embedder: "Embedder", texts: list["Cached"], progress: Report
    ) -> Sequence["Array"]:
        """The texts' vectors: those that are kept, and the rest from `embedder.embed`."""


class Cached(str):
    """A text whose vector, if a model turns out to need it, is kept in `cache` under `id`."""

    __slots__ = ("cache", "id")
    cache: Cache
    id: int

    def __new__(cls, text: str, id: int, cache: Cache) -> Self:
        cached = super().__new__(cls, text)
        cached.id, cached.cache = id, cache
        return cached


class Embedder:
    """A BERT, plain or from sentence-transformers: a Hugging Face name, or a folder."""

    def __init__(self, source: str | Path = DEFAULT_SOURCE) -> None:
        self.source = str(source)
        self._encoder: Encoder | None = None

    def download(self, progress: Report = None) -> None:
        """Fetch the model into Hugging Face's cache, unless it is here already, and check it."""
        if not Path(self.source).is_dir() and not self.is_ready():
            self._fetch(progress or (lambda share: None))
        self.embed([""])

    def is_ready(self) -> bool:
        """Whether the model is on this computer."""
        try:
            return bool(self.key)
        except UserError:
            return False

    @cached_property
    def key(self) -> str:
        """Changes when the vectors would. It is the same wherever the model is kept."""
        digest = hashlib.sha256()
        for name in _files_of(self._folder):
            path = self._folder / name
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - 4 * _FINGERPRINT_BYTES))
                digest.update(file.read(_FINGERPRINT_BYTES))
        return digest.hexdigest()[:16]

    def embed(self, texts: Sequence[str], progress: Report = None) -> "Array":
        """[n, D] float32, rows of unit length. Only the start of a long text is read."""
        with _loading:
            self._encoder = self._encoder or self._load()
        return self._encoder.encode(texts, progress)

    def vectors(self, texts: Sequence[str], progress: Report = None) -> "Array":
        """As `embed`, but a text's own vector, carried or cached, spares the work."""
        import numpy as np

        rows: list[Any] = [None] * len(texts)
        waiting: dict[Cache | None, list[int]] = {}
        for row, text in enumerate(texts):
            if isinstance(text, Embedded) and self.key == current().key:
                rows[row] = text.vector
            else:
                waiting.setdefault(text.cache if isinstance(text, Cached) else None, []).append(row)
        for kept, wanted in waiting.items():
            some: list[Any] = [texts[row] for row in wanted]
            made = kept(self, some, progress) if kept else self.embed(some, progress)
            for row, vector in zip(wanted, made, strict=True):
                rows[row] = vector
        return np.array(rows, np.float32)

    def _load(self) -> "Encoder":
        from huggingface_hub import cached_assets_path

        from classifier.ml.text.encoder import Encoder

        folder, key = self._folder, self.key
        try:
            return Encoder(folder, cached_assets_path("nbweb", "ctranslate2", "int8") / key)
        except Exception as error:  # the readers of its files raise plain Exceptions
            raise self._unusable(str(error)) from error

    @cached_property
    def _folder(self) -> Path:
        folder = Path(self.source)
        if not folder.is_dir():
            from huggingface_hub import snapshot_download

            try:
                wanted = list(_FILES)
                found = snapshot_download(self.source, allow_patterns=wanted, local_files_only=True)
            except (OSError, ValueError) as error:
                message = gettext_noop(
                    "The language model “%(source)s” is not on this computer. Download it, or "
                    "name its folder."
                )
                raise UserError(message, source=self.source) from error
            folder = Path(found)
        if missing := [name for name in _files_of(folder) if not (folder / name).is_file()]:
            raise self._unusable(", ".join(missing))
        return folder

    def _fetch(self, progress: Callable[[float], object]) -> None:
        from huggingface_hub import hf_hub_download, snapshot_download
        from huggingface_hub.errors import HFValidationError
        from tqdm import tqdm

        class Silent(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        class Reporting(Silent):
            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                progress(self.n / self.total if self.total else 0)

        try:
            small = [name for name in _FILES if name != _WEIGHTS]
            folder = Path(snapshot_download(self.source, allow_patterns=small, tqdm_class=Silent))
            hf_hub_download(self.source, _WEIGHTS, revision=folder.name, tqdm_class=Reporting)
        except HFValidationError as error:  # it cannot be a name, so a folder was meant
            message = gettext_noop("There is no folder “%(source)s” on this computer.")
            raise UserError(message, source=self.source) from error
        except Exception as error:  # an unknown name, a refusal, or any of the HTTP client's errors
            progress(0)  # if it was `progress` that raised, to cancel, it raises again
            raise UserError(
                gettext_noop("The language model “%(source)s” could not be fetched: %(reason)s"),
                source=self.source,
                reason=str(error).partition("\n")[0],
            ) from error

    def _unusable(self, detail: str) -> UserError:
        return UserError(
            gettext_noop("“%(source)s” is not a complete model of the BERT family (%(detail)s)."),
            source=self.source,
            detail=detail,
        )


def _files_of(folder: Path) -> list[str]:
    is_plain = not (folder / "modules.json").exists()
    return [name for name in _FILES if not (is_plain and name in _SENTENCE_FILES)]


# Every embedder that this process has been told of, by source, and the choice for each language.
_known: dict[str, Embedder] = {}
_chosen: dict[str, Embedder] = {}


def named(source: str | Path) -> Embedder:
    """One embedder for each source, so that a process loads no model twice."""
    return _known.setdefault(str(source), Embedder(source))


def set_default_source(source: str | Path, language: str = ANY_LANGUAGE) -> None:
    """Train with this model from now on. Models trained with an earlier one still find theirs."""
    _chosen[language] = named(source)


def current() -> Embedder:
    """The embedder for any language."""
    return _chosen.get(ANY_LANGUAGE) or named(DEFAULT_SOURCE)


def for_texts(texts: Sequence[str]) -> Embedder:
    """The embedder that suits these texts' language. It may not be downloaded yet."""
    language = language_of(texts)
    return _chosen.get(language) or _chosen.get(ANY_LANGUAGE) or named(DEFAULTS[language].source)


def for_training(texts: Sequence[str]) -> Embedder:
    """The best for these texts of the embedders that are on this computer."""
    if any(isinstance(text, Embedded) for text in texts):
        return current()
    best = for_texts(texts)
    return next((each for each in (best, current(), *_chosen.values()) if each.is_ready()), best)


def with_key(key: str) -> Embedder:
    """The embedder that a model was trained with."""
    candidates = [*_known.values(), *(named(default.source) for default in DEFAULTS.values())]
    # Those that were found before come first: looking for an absent one takes milliseconds.
    for embedder in sorted(candidates, key=lambda each: "key" not in vars(each)):
        if embedder.is_ready() and embedder.key == key:
            return embedder
    raise UserError(
        gettext_noop(
            "This version needs the language model that it was trained with, which is not on "
            "this computer. Download it or name its folder, or train again."
        )
    )


def language_of(texts: Sequence[str]) -> str:
    """A key of DEFAULTS: "zh" or "en" if four in five texts are in it."""
    heads = [text[:200].lower() for text in texts[:: 1 + len(texts) // 500] if text.strip()]
    chinese = [head for head in heads if HAN_CHARACTER.search(head)]
    if sum(not re.search(_KANA_OR_HANGUL, head) for head in chinese) > 0.8 * len(heads):
        return "zh"
    latin = [head for head in heads if not re.search(_NOT_LATIN, head)]
    words = re.findall(r"[^\W\d]+", " ".join(latin))
    is_english = sum(word in _ENGLISH for word in words) > 0.04 * len(words)
    return "en" if is_english and len(latin) > 0.8 * len(heads) else ANY_LANGUAGE
