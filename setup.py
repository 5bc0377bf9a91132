"""Builds the optional compiled core. Everything else is in pyproject.toml."""

import os
from glob import glob

from setuptools import Extension, setup

# A fused multiply-add rounds once where Python rounds twice, so results would differ by CPU.
GCC_FLAGS = ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-fwrapv", "-ffp-contract=off"]
MSVC_FLAGS = ["/std:c++17", "/utf-8", "/fp:precise"]

setup(
    ext_modules=[
        Extension(
            "tfr_cli.native._core",
            sources=sorted(glob("tfr_cli/native/**/*.cpp", recursive=True)),
            depends=sorted(glob("tfr_cli/native/**/*.h", recursive=True)),
            include_dirs=["tfr_cli/native"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=MSVC_FLAGS if os.name == "nt" else GCC_FLAGS,
            py_limited_api=True,
            optional=True,  # Without a compiler the Python twins do the same work.
        )
    ]
)
