"""Print what an extra needs, so that pip can install it without building confest again."""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]


def requirements(extra: str) -> Iterator[str]:
    for requirement in PROJECT["optional-dependencies"][extra]:
        if requirement.startswith("confest["):
            for other in requirement.removeprefix("confest[").removesuffix("]").split(","):
                yield from requirements(other)
        else:
            yield requirement


if __name__ == "__main__":
    print(*PROJECT["dependencies"], *requirements(sys.argv[1]), sep="\n")
