"""Builds the optional compiled core. Everything else is in pyproject.toml."""

import os
from glob import glob

from setuptools import Extension, setup

FLAGS = ["/std:c++17"] if os.name == "nt" else ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden"]

setup(
    ext_modules=[
        Extension(
            "tfr_cli.native._core",
            sources=sorted(glob("tfr_cli/native/**/*.cpp", recursive=True)),
            depends=sorted(glob("tfr_cli/native/**/*.h", recursive=True)),
            include_dirs=["tfr_cli/native"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=FLAGS,
            py_limited_api=True,
            optional=True,  # Without a compiler the Python twins do the same work.
        )
    ]
)
