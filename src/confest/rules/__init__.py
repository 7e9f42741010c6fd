"""Association rules with no minimum support."""

from confest.rules._evaluation import EvaluatedRule, Evaluation
from confest.rules._mine import mine
from confest.rules._pairs import pairs
from confest.rules._rules import Rule, Rules
from confest.rules._transactions import Transactions

__all__ = ["EvaluatedRule", "Evaluation", "Rule", "Rules", "Transactions", "mine", "pairs"]
