"""Texts as whole words: by jieba, or by NLTK's tokeniser and stemmer.

Both libraries are slow to import, so they load when the first text is split.
"""

import hashlib
import logging
import marshal
import re
import string
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from classifier.ml.text.stop_words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS, is_punctuation

Span = tuple[str, int, int]  # a word, its start and its end

_cache_folder: Path | None = None
_loading = threading.Lock()


def set_cache_folder(path: str | Path) -> None:
    """Let jieba keep its cache here. Without a folder it keeps none."""
    global _cache_folder
    _cache_folder = Path(path)


class Segmented(str):
    """A text that carries the words that the model's splitter gave for it."""

    words: Sequence[str]

    def __new__(cls, text: str, words: Sequence[str]) -> Self:
        segmented = super().__new__(cls, text)
        segmented.words = words
        return segmented

    def __getnewargs__(self) -> tuple[str, Sequence[str]]:  # type: ignore[override]
        return str(self), self.words


class JiebaWords:
    """jieba's words, with a user dictionary (lines of `word [count] [part of speech]`)."""

    def __init__(self, dictionary: Iterable[str] = ()) -> None:
        lines = (" ".join(line.lstrip("\ufeff").split()) for line in dictionary)
        self.dictionary = tuple(line for line in lines if line)
        digest = hashlib.sha256("\n".join(self.dictionary).encode()).hexdigest()
        self.key = f"jieba-{digest[:12]}"

    def split(self, text: str) -> list[str]:
        """The words in order, less white space."""
        return [word for word in self._cut(text) if not word.isspace()]

    def spans(self, text: str) -> Iterator[Span]:
        """The words of `split`, each with its place in the text."""
        end = 0
        for word in self._cut(text):
            start, end = end, end + len(word)
            if not word.isspace():
                yield word, start, end

    def stem(self, word: str) -> str:
        return word

    def is_stop_word(self, word: str) -> bool:
        return word in CHINESE_STOP_WORDS or is_punctuation(word)

    def _cut(self, text: str) -> Iterator[str]:
        with _loading:
            tokenizer, forbidden = _tokenizer_with(self.dictionary)
        for word in tokenizer.cut(text):
            if word in forbidden:
                yield from word
            else:
                yield word


class StemmedWords:
    """NLTK's `wordpunct_tokenize` in lower case, stripped of punctuation, and Porter's stems.

    `split` leaves stemming to `stem`, since a stop word cannot be told by its stem ("own" is
    one, "owned" is not). That also stems each distinct word once, not each use of it.
    """

    key = "wordpunct"

    def split(self, text: str) -> list[str]:
        tokens = _wordpunct().tokenize(text.lower())
        return [word for word in map(_strip_punctuation, tokens) if word]

    def spans(self, text: str) -> Iterator[Span]:
        """The words of `split`, each with its place in the text."""
        # Lower case can be longer than the text, so tokens are found before it is applied.
        for start, end in _wordpunct().span_tokenize(text):
            for word in self.split(text[start:end]):
                yield word, start, end

    def stem(self, word: str) -> str:
        return _porter()(word)

    def is_stop_word(self, word: str) -> bool:
        return word in ENGLISH_STOP_WORDS


Splitter = JiebaWords | StemmedWords


@lru_cache(maxsize=1 << 17)
def _strip_punctuation(token: str) -> str:
    return "" if is_punctuation(token) else token.strip(string.punctuation)


@cache
def _wordpunct() -> Any:
    from nltk.tokenize import WordPunctTokenizer

    return WordPunctTokenizer()


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    return lru_cache(maxsize=1 << 18)(PorterStemmer().stem)


@cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        # jieba has old string escapes, and tries the deprecated pkg_resources.
        warnings.simplefilter("ignore")
        import jieba
    jieba.setLogLevel(logging.WARNING)
    return jieba


@cache
def _plain_tokenizer() -> Any:
    tokenizer = _jieba().Tokenizer()
    if _cache_folder:
        _cache_folder.mkdir(parents=True, exist_ok=True)
        tokenizer.tmp_dir = str(_cache_folder)
        try:
            # jieba reads its cache through a file object, which takes twice as long.
            cached = (_cache_folder / "jieba.cache").read_bytes()
            tokenizer.FREQ, tokenizer.total = marshal.loads(cached)
            tokenizer.initialized = True
        except (OSError, EOFError, ValueError, TypeError):
            tokenizer.initialize()
    else:
        # `initialize` would trust a file in the temporary folder, which any user can replace.
        tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
        tokenizer.initialized = True
    return tokenizer


@lru_cache(maxsize=4)  # each holds a 15 MB copy of jieba's word table
def _tokenizer_with(dictionary: tuple[str, ...]) -> tuple[Any, frozenset[str]]:
    """A tokenizer, and the words that the dictionary forbids by a count of 0."""
    plain = _plain_tokenizer()
    if not dictionary:
        return plain, frozenset()
    tokenizer = _jieba().Tokenizer()
    tokenizer.FREQ, tokenizer.total, tokenizer.initialized = plain.FREQ.copy(), plain.total, True
    for word, count in map(_dictionary_entry, dictionary):
        if count == 0:
            # `add_word` would forbid the word for every tokenizer in the process.
            tokenizer.FREQ[word] = 0
        else:
            tokenizer.add_word(word, count)
    words = (word for word, _ in map(_dictionary_entry, dictionary))
    return tokenizer, frozenset(word for word in words if not tokenizer.FREQ[word])


def _dictionary_entry(line: str) -> tuple[str, int | None]:
    word, count, _ = re.findall(_jieba().re_userdict, line)[0]
    return word, int(count) if count else None


def dictionary_phrases(dictionary: Iterable[str]) -> list[str]:
    """The dictionary's words that jieba cuts all the same, at a space or a mark such as “·”."""
    lines = JiebaWords(dictionary).dictionary
    entries = map(_dictionary_entry, lines)
    return [
        word
        for word, count in entries
        if count != 0 and not _jieba().re_han_default.fullmatch(word)
    ]
