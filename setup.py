"""Builds every .pyx under src/ against Python's stable ABI."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")


def extension(pyx: Path) -> Extension:
    return Extension(
        ".".join(pyx.relative_to(SOURCE).with_suffix("").parts),
        [pyx.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


setup(
    ext_modules=cythonize(
        [extension(pyx) for pyx in sorted(SOURCE.rglob("*.pyx"))],
        build_dir="build/cython",
        include_path=[str(SOURCE)],
    ),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
