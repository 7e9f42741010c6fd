"""Optional dependencies."""

from importlib.util import find_spec


def require(*modules: str, extra: str) -> None:
    """Raise an ImportError that names the extra to install, unless every module is there."""
    for module in modules:
        if find_spec(module) is None:
            raise ImportError(
                f"this needs {module}, which is not installed; "
                f"install it with: pip install 'confest[{extra}]'",
                name=module,
            )
