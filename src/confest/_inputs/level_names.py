"""What the name of a column of counts says of its level: a number, or a place from bad to good."""

import re
from collections.abc import Hashable

_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# The dash of "star-1" is a hyphen, and that of "count_-1" a minus.
_NUMBER = re.compile(r"(?:(?<![^\W_])-)?\d+(?:[.,]\d+)?")
_STARS = re.compile("[★⭐*]")
_GRADES = {
    word: grade
    for grade, words in {
        -3: "terrible awful horrible worst hate never lowest",
        -1: "bad poor worse negative neg down downvote dislike disagree dissatisfied unsatisfied "
        "unhappy unlikely low rarely no detractor rotten against",
        0: "fair average ok okay neutral neither mixed medium sometimes maybe passive same",
        1: "good better positive pos up upvote like agree satisfied happy likely high often yes "
        "promoter fresh helpful",
        2: "great",
        3: "excellent outstanding amazing best love always highest",
    }.items()
    for word in words.split()
}
_DEGREES = {"very": 2, "strongly": 2, "extremely": 2.5, "somewhat": 0.5, "slightly": 0.5, "not": -1}


def numbers_in(name: Hashable) -> list[float]:
    """Those in digits or in English words, and then a count of stars."""
    text = str(name).replace("\N{MINUS SIGN}", "-")
    numbers = [float(digits.replace(",", ".")) for digits in _NUMBER.findall(text)]
    words = [word.removesuffix("stars").removesuffix("star") for word in _words(text)]
    numbers += [_SPELLED.index(word) for word in words if word in _SPELLED]
    if not numbers and (stars := len(_STARS.findall(text)) + text.count("½") / 2):
        return [stars]
    return numbers


def grade_of(name: Hashable) -> float | None:
    """Where English words such as "very poor" stand; only the order of grades means anything."""
    words = [word if word in _GRADES else word.removesuffix("s") for word in _words(str(name))]
    grade: float | None = next((_GRADES[word] for word in words if word in _GRADES), None)
    for word in words:
        grade = grade and grade * _DEGREES.get(word, 1)
    return grade


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]
