"""What a report of speed or of a fault needs to say about the installation."""

import platform

import numpy as np

from confest._core import SIMD_PATH
from confest._support.threads import get_num_threads
from confest._version import VERSION


def show_config() -> None:
    """Print the version, the SIMD path chosen for this CPU and the number of threads.

    Examples
    --------
    >>> import confest
    >>> confest.show_config()  # doctest: +ELLIPSIS
    confest: ...
    SIMD path: ...
    threads: ...
    """
    print(f"confest: {VERSION}")
    print(f"SIMD path: {SIMD_PATH}")
    print(f"threads: {get_num_threads()}")
    print(f"platform: {platform.system()} {platform.machine()}")
    print(f"Python: {platform.python_version()}")
    print(f"NumPy: {np.__version__}")
