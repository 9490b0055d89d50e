"""Reading a search: `a b OR c -d` holds a, holds b or c, and does not hold d."""

import re
from typing import NamedTuple

from classifier.errors import UserError, gettext_noop
from classifier.models.search import units_of

MAX_QUERY_LENGTH = 200

# Spaces part the terms, except between quotation marks.
_TOKEN = re.compile(r'([-－](?=["“\w]))?(?:["“]([^"“”]+)["”]|(\S+))')
_OPERATORS = ("AND", "OR", "NOT")

# The units of a word or a phrase.
Term = list[str]


class Query(NamedTuple):
    """A match holds a term of each of the `groups`, and none of the `excluded`."""

    groups: list[list[Term]]
    excluded: list[Term]


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_LENGTH:
        raise UserError(
            gettext_noop("A search can have at most %(limit)s characters."), limit=MAX_QUERY_LENGTH
        )
    query, pending, may_join = Query([], []), "", False
    for token in _tokens(text):
        if isinstance(token, str):
            if pending == "OR" and token == "NOT":
                raise _or_with_not()
            if (pending and (pending, token) != ("AND", "NOT")) or (
                token != "NOT" and not any(query)
            ):
                raise _lacks_word(pending or token)
            if token == "OR" and not may_join:
                raise _or_with_not()
            pending = token
            continue
        if pending == "NOT":
            query.excluded.append(token)
        elif pending == "OR":
            query.groups[-1].append(token)
        else:
            query.groups.append([token])
        pending, may_join = "", pending != "NOT"
    if pending:
        raise _lacks_word(pending)
    return query


def _tokens(text: str) -> list[str | Term]:
    tokens: list[str | Term] = []
    found = _TOKEN.findall(text)
    for minus, phrase, word in found:
        if word in _OPERATORS and not minus:
            tokens.append(word)
        elif units := units_of(phrase or word):
            tokens += ["NOT", units] if minus else [units]
    bare = [units_of(word) for _, _, word in found]
    has_operator = any(isinstance(token, str) for token in tokens)
    if has_operator and any(units.count("(") != units.count(")") for units in bare):
        raise UserError(
            gettext_noop("A search needs no brackets: “a b OR c” finds a together with b or c.")
        )
    return tokens


def _lacks_word(operator: str) -> UserError:
    return UserError(
        gettext_noop(
            "A word is missing beside %(operator)s. "
            "To search for %(operator)s itself, put it in quotation marks."
        ),
        operator=operator,
    )


def _or_with_not() -> UserError:
    return UserError(
        gettext_noop("OR cannot join a word that is left out. Write it as “a OR b NOT c”.")
    )
