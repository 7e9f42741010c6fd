"""Builds every .pyx under src/, against Python's stable ABI where there is one."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path("src")
KERNEL = SOURCE / "confest" / "_kernel"
# Each with the flag that MSVC needs: it has no pragma for a target.
SIMD_SOURCES = {
    (KERNEL / "simd/block_baseline.c").as_posix(): [],
    (KERNEL / "simd/block_avx2.c").as_posix(): ["/arch:AVX2", "/GL-"],
    (KERNEL / "simd/block_avx512.c").as_posix(): ["/arch:AVX512", "/GL-"],
}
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
        else:
            ext.extra_compile_args = GCC_AND_CLANG_FLAGS
            ext.extra_link_args = ["-pthread"]
            ext.libraries = ["m"]
        if sources := [source for source in ext.depends if source in SIMD_SOURCES]:
            with ThreadPoolExecutor() as pool:
                ext.extra_objects = list(pool.map(partial(self.compile_simd, ext), sources))
        super().build_extension(ext)

    def compile_simd(self, ext: Extension, source: str) -> str:
        is_x64_msvc = self.compiler.compiler_type == "msvc" and self.plat_name == "win-amd64"
        flags = ext.extra_compile_args + (SIMD_SOURCES[source] if is_x64_msvc else [])
        return self.compiler.compile(
            [source], self.build_temp, include_dirs=[KERNEL.as_posix()], extra_postargs=flags
        )[0]


def extension(pyx: Path) -> Extension:
    return Extension(
        ".".join(pyx.relative_to(SOURCE).with_suffix("").parts),
        [pyx.as_posix()],
        depends=[
            *map(Path.as_posix, [*KERNEL.rglob("*.h"), *pyx.parent.glob("*.h")]),
            *(SIMD_SOURCES if pyx.stem == "_core" else []),
        ],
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
