"""The other systems: how the core is compiled for each, and how its Python is started here."""

import compileall
import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

from tests.support import ROOT, Run

HOME = Path(os.environ.get("ENVS", ROOT / ".envs")).resolve() / "platforms"
TOOLS = HOME / "tools/bin"
_FLAGS = ["-std=c++17", "-g0", "-fvisibility=hidden", "-fwrapv", "-ffp-contract=off"]
_FLAGS += ["-fno-sanitize=undefined", "-DPy_LIMITED_API=0x030B0000", "-Itfr_cli/native"]


class System(NamedTuple):
    name: str  # As conda-forge names it.
    zig_target: str
    flags: tuple[str, ...]
    wheel_platform: str

    @property
    def python_home(self):
        return HOME / self.name


class Python(NamedTuple):
    command: list
    environment: dict

    def start(self, *arguments, **streams):
        piped = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*self.command, "-P", *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | self.environment, **piped | streams)

    def run(self, *arguments, stdin=b""):
        process = self.start(*arguments)
        try:
            out, err = process.communicate(stdin, timeout=600)
        finally:
            process.kill()
        return Run(subprocess.CompletedProcess(arguments, process.returncode, out, err))


ARM = System("linux-aarch64", "aarch64-linux-gnu.2.28", ("-O2",), "aarch64-manylinux_2_28")
# With the plain C++ that MSVC gets in place of builtins, which no other build would run.
WINDOWS = System(
    "win-64", "x86_64-windows-gnu", ("-O2", "-DTFR_STANDARD_CXX"), "x86_64-pc-windows-msvc"
)
MACS = (
    System("osx-64", "x86_64-macos.11.0", ("-O0",), "x86_64-apple-darwin"),
    System("osx-arm64", "aarch64-macos.11.0", ("-O0",), "aarch64-apple-darwin"),
)


def _run(*command, **environment):
    done = subprocess.run(
        list(map(str, command)),
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def _zig(system, *arguments):
    """zig keeps each object file, and its own libc++, in the cache."""
    compiler = (TOOLS / "python", "-m", "ziglang", "c++", "-target", system.zig_target)
    cache = str(HOME / "zig-cache")
    _run(*compiler, *arguments, ZIG_GLOBAL_CACHE_DIR=cache, ZIG_LOCAL_CACHE_DIR=cache)


def conda_install(folder, *arguments):
    _run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *arguments)


def _python_headers(system):
    """Fetches that system's Python, the first time."""
    headers = system.python_home / ("include" if system is WINDOWS else "include/python3.11")
    if not (headers / "Python.h").exists():
        only_headers = ["--no-deps"] if system in MACS else []
        conda_install(system.python_home, "--platform", system.name, *only_headers, "python=3.11")
    return headers


def compile_core(system, folder):
    """The object files."""
    flags = [*_FLAGS, *system.flags, f"-I{_python_headers(system)}"]
    parsed = HOME / f"{system.name}.pch"
    header = shutil.copy(Path(__file__).with_name("precompiled.h"), HOME)
    _zig(system, *flags, "-Xclang", "-fno-pch-timestamp", "-x", "c++-header", header, "-o", parsed)

    def compile_one(source):
        output = folder / f"{'-'.join(source.parts[2:])}.o"
        _zig(system, *flags, "-include-pch", parsed, "-c", source, "-o", output)
        return output

    sources = [path.relative_to(ROOT) for path in ROOT.glob("tfr_cli/native/**/*.cpp")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sorted(sources)))


def install(system, folder):
    """Puts today's tfr in `folder`, and gives that system's Python, which finds it there."""
    objects, home = compile_core(system, folder), system.python_home
    built_here = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "tfr_cli", folder / "tfr_cli", ignore=built_here)
    compileall.compile_dir(folder / "tfr_cli", quiet=1)  # An emulator would take long over it.
    link = ("-shared", "-s", *objects, "-o")
    paths = [str(folder), str(fetch_dependencies(system, "--compile-bytecode")), str(ROOT)]
    if system is ARM:
        _zig(system, *link, folder / "tfr_cli/native/_core.abi3.so")
        qemu = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"]
        return Python([*qemu, home / "bin/python3.11"], {"PYTHONPATH": ":".join(paths)})
    _zig(system, *link, folder / "tfr_cli/native/_core.pyd", home / "libs/python3.lib")
    library = ("-x", "c", "tests/platforms/bcryptprimitives.c", "-ladvapi32")
    _zig(system, "-shared", "-s", *library, "-o", home / "bcryptprimitives.dll")
    environment = {
        "PYTHONPATH": ";".join(f"Z:{path}" for path in paths),
        "WINEPREFIX": str(HOME / "wine"),
        "WINEPATH": f"Z:{home}/Library/bin",
        "WINEDEBUG": "-all",  # Which also stops Debian's script from asking for wine32.
        "WINEDLLOVERRIDES": "mscoree,mshtml=",  # Or Wine offers to download them.
        "LC_ALL": "C.UTF-8",  # For file names. Python there still defaults to code page 1252.
    }
    return Python(["wine", home / "python.exe"], environment)


def fetch_dependencies(system, *options):
    """The versions that are installed here, since another may well write other bytes."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["parquet"])
    pins = [f"{n.name}=={version(n.name)}" + (f"; {n.marker}" if n.marker else "") for n in needed]
    folder = HOME / f"{system.name}-packages"
    wheels = ("--python-platform", system.wheel_platform, "--python-version", "3.11")
    into = ("--python", sys.executable, "--target", folder, "--only-binary", ":all:")
    _run(TOOLS / "uv", "pip", "install", *options, *wheels, *into, *pins)
    return folder
