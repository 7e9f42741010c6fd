"""What the user says of how a table holds its baskets."""

from dataclasses import dataclass

from confest.cli._reading.source import FileOptions


@dataclass(frozen=True)
class Layout:
    """Each field is the option of that name. `name` is None if nothing states the layout."""

    name: str | None
    basket: tuple[str, ...]
    item: tuple[str, ...]
    ignore: tuple[str, ...]
    quantity: str | None
    split: str | None
    skip: int | None
    decimal: str | None
    options: FileOptions

    def marks(self, usual: frozenset[str]) -> frozenset[str]:
        """What stands for a missing value. With --missing '', the usual marks are names."""
        return frozenset(self.options.missing).union(() if "" in self.options.missing else usual)
