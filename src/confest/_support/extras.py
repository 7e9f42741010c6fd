"""Optional dependencies."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path


def require(*modules: str, extra: str) -> None:
    """Raise an ImportError that says how to install the extra, unless every module is there."""
    for module in modules:
        if find_spec(module) is None:
            raise ImportError(
                f"this needs {module}, which is not installed; {_remedy(extra)}", name=module
            )


def _remedy(extra: str) -> str:
    """Name the extra's own packages and this very environment.

    No index has confest itself, and the `pip` on the path may belong to another Python.
    """
    from importlib.metadata import distributions  # which is slow to import

    installed = next(iter(distributions(name="confest")), None)
    if installed is None:
        return f'in a clone of confest, run: pip install ".[{extra}]"'
    if Path(sys.prefix, "pipx_metadata.json").exists():
        command = ["pipx", "inject", Path(sys.prefix).name]
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    lines = (line.partition(";") for line in installed.requires or ())
    command += [package.strip() for package, _, marker in lines if f'"{extra}"' in marker]
    # Double quotes are the only kind that Windows' shell knows too.
    words = (word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{word}"' for word in command)
    return f"add confest's {extra} extra with: {' '.join(words)}"
