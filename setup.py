"""Builds every .pyx under src/, against Python's stable ABI where there is one."""

import os
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src")
KERNEL = SOURCE / "confest" / "_kernel"
AVX2_SOURCE = KERNEL / "block_avx2.c"
C_SOURCES = {"_core": [KERNEL / "block_baseline.c", AVX2_SOURCE]}
# Free-threaded Python has no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
# Set here, so that they also hold for the code in .pxd files.
DIRECTIVES = {
    "auto_pickle": False,
    "boundscheck": False,
    "cdivision": True,
    "freethreading_compatible": True,
    "initializedcheck": False,
    "wraparound": False,
}

# Fusing a multiply and an add would break the double-double arithmetic, so only the SIMD code
# does it, explicitly. From Visual Studio 2022 on, /fp:precise does not fuse.
MSVC_FLAGS = ["/O2", "/fp:precise", "/std:c11"]
GCC_AND_CLANG_FLAGS = ["-O3", "-ffp-contract=off", "-pthread"]
# These let loops with a square root or a choice vectorise. They change no result.
GCC_AND_CLANG_FLAGS += ["-fno-math-errno", "-fno-trapping-math"]
# The SIMD code stores vectors of doubles to arrays of integers.
GCC_AND_CLANG_FLAGS += ["-fno-strict-aliasing"]
# Python's own flags ask for debugging symbols, which make the build far larger and slower.
GCC_AND_CLANG_FLAGS += [] if "CFLAGS" in os.environ else ["-g0"]


class BuildWithFlags(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, ext: Extension) -> None:
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = MSVC_FLAGS
            if self.plat_name == "win-amd64" and AVX2_SOURCE.as_posix() in ext.sources:
                self.compile_avx2_apart(ext)
        else:
            ext.extra_compile_args = GCC_AND_CLANG_FLAGS
            ext.extra_link_args = ["-pthread"]
            ext.libraries = ["m"]
        super().build_extension(ext)

    def compile_avx2_apart(self, ext: Extension) -> None:
        """MSVC has no pragma for a target, and without one each fma() is a library call."""
        ext.sources.remove(AVX2_SOURCE.as_posix())
        ext.depends.append(AVX2_SOURCE.as_posix())
        ext.extra_objects = self.compiler.compile(
            [AVX2_SOURCE.as_posix()],
            output_dir=self.build_temp,
            extra_postargs=[*MSVC_FLAGS, "/arch:AVX2", "/GL-"],
        )


def extension(pyx: Path) -> Extension:
    return Extension(
        ".".join(pyx.relative_to(SOURCE).with_suffix("").parts),
        [path.as_posix() for path in [pyx, *C_SOURCES.get(pyx.stem, [])]],
        depends=[path.as_posix() for path in KERNEL.glob("*.h")],
        include_dirs=[pyx.parent.as_posix(), KERNEL.as_posix(), numpy.get_include()],
        define_macros=[
            *([("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else []),
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
        ],
        py_limited_api=STABLE_ABI,
    )


setup(
    ext_modules=cythonize(
        [extension(pyx) for pyx in sorted(SOURCE.rglob("*.pyx"))],
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        include_path=[str(SOURCE)],
    ),
    cmdclass={"build_ext": BuildWithFlags},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
