from collections.abc import Callable
from typing import TypeVar

_Opened = TypeVar("_Opened")

def install(address_of: Callable[[str], int | None]) -> None: ...
def with_functions(open_database: Callable[[], _Opened]) -> _Opened: ...
