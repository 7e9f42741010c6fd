"""confest rules: association rules with no minimum support."""

from confest.cli._commands.rules.command import rules

__all__ = ["rules"]
