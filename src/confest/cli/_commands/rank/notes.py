"""What the ranking found, in words: the prior that it fitted, and the rows past a threshold."""

import math
from collections.abc import Mapping
from typing import Any

from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.subjects import EXPOSURES, Subject
from confest.cli._writing.terminal import note
from confest.priors import PriorModel
from confest.ranking._streams import Findings


def note_findings(findings: Findings, subject: Subject, scoring: Scoring) -> None:
    if isinstance(findings.fitted, PriorModel):
        note(_describe_model(findings.fitted, "log rate" if subject is EXPOSURES else "log-odds"))
    elif findings.fitted is not None:
        parameters = ", ".join(f"{value:.5g}" for value in findings.fitted)
        note(f"the fitted prior is {subject.prior_name}({parameters})")
    if scoring.side and findings.tested:
        note(
            f"{findings.discoveries:,} of {findings.tested:,} row(s) are {scoring.side} "
            f"{'the average of ' * (scoring.rate is None)}{findings.rate:.6g} "
            "with a q-value of 0.05 or less"
        )


def _describe_model(model: PriorModel, scale: str) -> str:
    _, *terms, rows = model.summary("pyarrow").to_pylist()  # the intercept alone says little
    spreads = [
        f"{term['estimate']:.2f} by {term['term']!r}" for term in terms if term["kind"] == "spread"
    ]
    if math.isnan(rows["estimate"]):
        spreads.append(f"an unknown size between rows ({rows['meaning']})")
    else:
        spreads.append(f"{rows['estimate']:.2f} between rows")
    slopes = [
        _describe_slope(term)
        for term in terms
        if term["term"] in model.covariates and term["kind"] == "coefficient"
    ]
    return "; ".join(
        [f"the fitted prior has, in {scale}, a spread of {', '.join(spreads)}", *slopes]
    )


def _describe_slope(term: Mapping[str, Any]) -> str:
    name, error = term["term"], term["standard_error"]
    if error is None or not math.isfinite(error):
        return f"no slope on {name!r}, which adds nothing to the other terms"
    return f"a slope of {term['estimate']:.3g} ± {error:.2g} on {name!r}"
