"""What the user says of how a table holds its baskets."""

from dataclasses import dataclass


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
