"""How a string becomes tokens. `encode_sentences` splits many at once, in the same way."""

import re
from collections.abc import Iterable, Sequence

from confest.ngram._native import characters_of, check_split, check_tokens

# An ARPA file has spaces between tokens. No character can be mistaken for this one.
SPACE = "<space>"
# The first line of an ARPA file whose words would mislead, by whether the tokens are characters.
ARPA_COMMENTS = {False: b"# Tokens: words", True: b"# Tokens: characters"}
NO_SENTENCES = "is every line blank, or was a generator already used up?"

_WORD = re.compile(r"\S+", re.ASCII)


def space_token(characters: bool | None, words: Sequence[str]) -> str | None:
    """What a gap between words becomes in a model of characters, or None in a model of words.

    If `characters` is None, it is one only if its words are single characters and a gap.
    """
    if characters is None:
        characters = all(len(word) == 1 or word == SPACE for word in words)
        characters = characters and (SPACE in words or " " in words)
    if not characters:
        return None
    return " " if " " in words and SPACE not in words else SPACE


def tokens_of(sentence: Iterable[str], split: bool, space: str | None) -> list[str]:
    """The tokens of one sentence, with any markers that it has."""
    check_split(split)
    if not split:
        if isinstance(sentence, str):
            raise TypeError(
                f"the sentence is a string ({sentence[:40]!r}) where a list of tokens belongs; "
                "pass split=True"
            )
        check_tokens(sentence, "the sentence")
        return list(sentence)
    if not isinstance(sentence, str):
        raise TypeError(
            f"the sentence is of type {type(sentence).__name__} where a string belongs; "
            "for a list of tokens, leave out split=True"
        )
    return _WORD.findall(sentence) if space is None else characters_of(sentence, space)
