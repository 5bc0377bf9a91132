"""Builds the optional compiled core, and fits the README to a package index.

Everything else is in pyproject.toml.
"""

import os
import re
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

# A fused multiply-add rounds once where Python rounds twice, so results would differ by CPU.
GCC_FLAGS = ["-std=c++17", "-O3", "-g0", "-fvisibility=hidden", "-fwrapv", "-ffp-contract=off"]
MSVC_FLAGS = ["/std:c++17", "/utf-8", "/fp:precise"]

# The workflow sets both when it builds a release.
REPOSITORY, TAG = os.environ.get("TFR_RELEASE_REPOSITORY"), os.environ.get("TFR_RELEASE_TAG")
IS_RELEASE = bool(REPOSITORY and TAG)
RELATIVE_LINK = r"(!?)\[([^\]]*)\]\((?!https?:|#)([^)]+)\)"


def link_outside_the_repository(link: re.Match[str]) -> str:
    is_picture, text, path = link.groups()
    if IS_RELEASE:
        return f"{is_picture}[{text}]({REPOSITORY}/{'raw' if is_picture else 'blob'}/{TAG}/{path})"
    return "" if is_picture else f"{text} (`{path.partition('#')[0]}`)"


def description() -> str:
    text = Path("README.md").read_text(encoding="utf-8")
    if IS_RELEASE:
        text = text.replace("In a clone of this repository, run", "Run").replace("'.[", "'tfr-cli[")
    return re.sub(RELATIVE_LINK, link_outside_the_repository, text)


def project_urls() -> dict[str, str]:
    if not IS_RELEASE:
        return {}
    return {
        "Source": f"{REPOSITORY}",
        "Documentation": f"{REPOSITORY}/tree/{TAG}#manual",
        "Changelog": f"{REPOSITORY}/blob/{TAG}/CHANGELOG.md",
        "Issues": f"{REPOSITORY}/issues",
    }


setup(
    long_description=description(),
    long_description_content_type="text/markdown",
    project_urls=project_urls(),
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
    ],
)
