"""confest rank: a table of counts, best first."""

from confest.cli._commands.rank.command import rank

__all__ = ["rank"]
