"""The library's scores of lines and documents, as columns, and their running totals."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest.cli._commands.ngram.models import kind_check
from confest.cli._reading.documents import Documents
from confest.cli._reading.sentences import Lines
from confest.cli._writing.terminal import note
from confest.ngram import NgramModel, SentenceScores

MEASURES = ("log10_prob", "tokens", "unknown", "perplexity")

Columns = dict[str, NDArray[Any]]  # NaN stands for no score


def measures(scores: SentenceScores) -> Columns:
    log10_prob = np.where(scores.tokens > 0, scores.log_likelihood / math.log(10), np.nan)
    columns = log10_prob, scores.tokens, scores.unknown, scores.perplexity()
    return dict(zip(MEASURES, columns, strict=True))


class Scores:
    """A blank line has no score, and neither has one with <s> or </s> in its middle."""

    def __init__(self, model: NgramModel) -> None:
        self.model, self._check = model, kind_check(model)
        self._total = model.sentence_scores([]).sum()
        self._sentences = self._impossible = 0
        self._unscored: dict[str, tuple[int, str]] = {}  # how many, and the first one's place

    def of_lines(self, lines: Lines) -> SentenceScores:
        self._check(lines)
        scores = self.model.sentence_scores(lines.texts, split=True, invalid="nan")
        self._sentences += int(np.count_nonzero(scores.tokens))
        self._impossible += int(np.isneginf(scores.log_likelihood).sum())
        both = map(np.concatenate, zip(self._total, scores, strict=True))
        self._total = SentenceScores._make(both).sum()
        marked = np.isnan(scores.log_likelihood)
        self._remark("line(s) have <s> or </s> in their middle, and so", marked, lines.place)
        return scores

    def of_documents(self, documents: Documents) -> SentenceScores:
        lines, lengths = documents.lines()
        scores = self.of_lines(lines).sum(lengths)
        blank = (scores.tokens == 0) & ~np.isnan(scores.log_likelihood)
        self._remark("document(s) are missing or blank, and so have", blank, documents.place)
        return scores

    def _remark(self, remark: str, flags: NDArray[np.bool_], place: Callable[[int], str]) -> None:
        if flags.any():
            count, first = self._unscored.get(remark) or (0, place(int(flags.argmax())))
            self._unscored[remark] = count + int(flags.sum()), first

    def summary(self) -> Columns:
        """The totals, as one row."""
        totals = measures(self._total)
        totals["log10_prob"] = np.where(self._total.tokens > 0, totals["log10_prob"], 0.0)
        without = {"perplexity_without_unknown": self._total.perplexity(unknown=False)}
        return {"sentences": np.array([self._sentences]), **totals, **without}

    def note_perplexity(self) -> None:
        total = {name: column.item() for name, column in self.summary().items()}
        without = f"; without those it is {total['perplexity_without_unknown']:.7g}"
        if total["tokens"]:
            note(
                f"the perplexity is {total['perplexity']:.7g}, over {self._sentences:,} "
                f"sentence(s) and {total['tokens']:,} token(s), {total['unknown']:,} of them "
                f"unknown{without if total['unknown'] else ''}"
            )

    def note_missing_numbers(self) -> None:
        if not self._sentences and not self._unscored:
            note("the text is empty or blank, so it has no perplexity")
        for remark, (count, first) in self._unscored.items():
            note(f"{count:,} {remark} no score; the first is in {first}")
        if self._impossible:
            note(
                f"the model gives {self._impossible:,} sentence(s) a probability of 0, so their "
                "log10_prob is -inf, or null in JSON"
            )
