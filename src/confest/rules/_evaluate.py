"""Rules counted and tested on baskets that the search did not see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM, Codes, positions
from confest.rules._columns import Columns
from confest.rules._incidence import Incidence
from confest.rules._itemsets import count_itemsets
from confest.rules._significance import fisher, holm


def evaluate(rules: Columns, held_out: Incidence) -> dict[str, NDArray[Any]]:
    """The numeric columns of an `Evaluation`."""
    if not held_out.n_baskets:
        raise ValueError("there are no held-out baskets; set some aside with Transactions.split")
    there = positions(rules.labels, held_out.labels)
    padding = rules.antecedent == NO_ITEM
    antecedent = there[np.where(padding, rules.antecedent[:, :1], rules.antecedent)]
    consequent = there[rules.consequent, np.newaxis]
    both = np.hstack([antecedent, consequent])
    _refuse_other_items(rules, held_out, both)

    n, x, holders = (count_itemsets(held_out, items) for items in (antecedent, both, consequent))
    with np.errstate(invalid="ignore"):
        confidence = x / n
        lift = confidence / (holders / held_out.n_baskets)
    p_value = fisher(n, x, holders, held_out.n_baskets)
    measures = {"n": n, "x": x, "confidence": confidence, "lift": lift}
    return measures | {"p_value": p_value, "adjusted_p_value": holm(p_value)}


def _refuse_other_items(rules: Columns, held_out: Incidence, items: Codes) -> None:
    """Text on one side and numbers on the other would pass for rules that all fail."""
    if len(rules) and held_out.labels and (items == NO_ITEM).all():
        raise ValueError(
            f"no item of the rules, such as {rules.labels[rules.consequent[0]]!r:.60}, is among "
            f"the held-out items, such as {held_out.labels[0]!r:.60}; spell both alike, or hold "
            "out more baskets"
        )
