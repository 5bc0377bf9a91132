"""Builds the optional compiled core. Everything else is in pyproject.toml."""

import os
from glob import glob

from setuptools import Extension, setup

FLAGS = ["/std:c++17"] if os.name == "nt" else ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden"]

setup(
    ext_modules=[
        Extension(
            "tfr_cli.native._core",
            sources=sorted(glob("tfr_cli/native/src/*.cpp")),
            depends=sorted(glob("tfr_cli/native/src/*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=FLAGS,
            py_limited_api=True,
            optional=True,  # Without a compiler the Python twins do the same work.
        )
    ]
)
