"""Fuzzes the parsers, with the compiled core under AddressSanitizer and UBSan.

Needs clang and the `fuzz` extra. The build, and each target's corpus, log and findings, go to
build/fuzz. A timed run grows the corpus that it finds there; a counted run starts from the seeds.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "tfr_cli" / "native"
BUILD = ROOT / "build" / "fuzz"
TARGETS = (
    "examples",
    "columns",
    "tables",
    "expressions",
    "text",
    "tapes",
    "avro",
    "avro_values",
    "messages",
    "decoders",
    "protos",
    "unpacking",
    "compression",
    "resync",
    "frames",
)
# Python's own allocator would hide a read past a small object. It is much the faster, though.
LITTLE_CORE = ("decoders", "compression")
FLAGS = (
    "-O0",  # Halves the build, and a run's time is nearly all Python's.
    *("-std=c++17", "-gline-tables-only", "-fPIC", "-fvisibility=hidden"),
    *("-DPy_LIMITED_API=0x030B0000", "-D_GLIBCXX_ASSERTIONS"),
    *("-I", str(SOURCES), "-isystem", sysconfig.get_paths()["include"]),
    "-fsanitize=address,undefined,fuzzer-no-link",
    "-fno-sanitize=vptr,function",  # The runtime that atheris ships leaves these two out.
    "-fno-sanitize-recover=all",
)


def compile_object(source):
    """Objects are named by what went into them, so a stale one is never used."""
    text = subprocess.check_output(["clang++", *FLAGS, "-E", source], cwd=SOURCES)
    digest = sha256(text + str(FLAGS).encode()).hexdigest()[:16]
    name = f"{source.parent.name}_{source.stem}"
    target = BUILD / "objects" / f"{name}-{digest}.o"
    if not target.exists():
        for stale in target.parent.glob(f"{name}-*"):
            stale.unlink()
        subprocess.check_call(["clang++", *FLAGS, "-c", source, "-o", target], cwd=SOURCES)
    return target


def build_core():
    (BUILD / "objects").mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_object, sorted(SOURCES.rglob("*.cpp"))))
    linked = BUILD / f"core-{os.getpid()}"  # Another run may have the last one loaded.
    subprocess.check_call(["clang++", "-shared", *objects, "-o", linked])
    linked.replace(BUILD / "_core.abi3.so")


def run_worker(target, arguments, output=None):
    """Its exit code, and the processor time that it used."""
    environment = {
        **os.environ,
        "LD_PRELOAD": str(Path(atheris.path()) / "asan_with_fuzzer.so"),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0"
        ":quarantine_size_mb=16",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "PYTHONMALLOC": "pymalloc" if target in LITTLE_CORE else "malloc",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": str(ROOT),
        "TFR_PURE": "0",
    }
    command = [sys.executable, "-m", "tests.fuzz.worker", target, *arguments]
    (BUILD / target / "findings").mkdir(parents=True, exist_ok=True)
    worker = subprocess.Popen(
        command, cwd=BUILD / target, env=environment, stdout=output, stderr=output
    )
    _, status, usage = os.wait4(worker.pid, 0)
    worker.returncode = os.waitstatus_to_exitcode(status)
    return worker.returncode, usage.ru_utime + usage.ru_stime


def fuzz(target, options):
    """Run one target, print its line, and say whether it found nothing."""
    folder = BUILD / target
    shutil.rmtree(folder / "findings", ignore_errors=True)
    if options.runs:
        shutil.rmtree(folder / "corpus", ignore_errors=True)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    arguments = [
        f"-runs={options.runs}" if options.runs else f"-max_total_time={options.seconds}",
        *(
            f"-seed={options.seed}",
            "-max_len=2048",
            "-len_control=20",
            "-timeout=300",
            "-report_slow_units=300",
            "-print_final_stats=1",
        ),
        # zstd and xz reserve the window that a header asks for, and touch little of it.
        *("-rss_limit_mb=2560", "-malloc_limit_mb=5000", "-artifact_prefix=findings/", "corpus"),
    ]
    began = time.monotonic()
    with open(folder / "log", "w") as output:
        code, used = run_worker(target, arguments, output)
    log = (folder / "log").read_text(errors="replace")
    runs = max(
        map(int, re.findall(r"(?m)^(?:#|stat::number_of_executed_units: )(\d+)", log) or [0])
    )
    edges, features = (re.findall(r"cov: (\d+) ft: (\d+)", log) or [(0, 0)])[-1]
    findings = sorted(path for path in (folder / "findings").iterdir() if not path.suffix)
    lines = [
        f"{target:12} {time.monotonic() - began:5.0f} s ({used:3.0f} s of CPU)"
        f" {runs:10,} executions {int(edges):6,} edges"
        f" {int(features):7,} features {len(findings):3} findings",
        *(f"  {path}" for path in findings),
        *(path.read_text() for path in sorted((folder / "findings").glob("*.txt"))),
        *([log[-4000:]] if code else []),
    ]
    print("\n".join(lines), flush=True)
    return not (code or findings) and runs > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("--runs", type=int, help="executions of each target, in place of a time")
    parser.add_argument(
        "--seed", type=int, default=0, help="0, the default, is a new one each time"
    )
    parser.add_argument("--jobs", type=int, default=2, help="targets at a time (default: 2)")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run a target's saved finding")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    if options.replay and len(options.targets) != 1:
        parser.error("--replay needs one target")
    if not shutil.which("clang++"):
        parser.error("clang++ is not installed")
    began = time.monotonic()
    build_core()
    print(f"{'build':12} {time.monotonic() - began:5.0f} s", flush=True)
    if options.replay:
        return run_worker(options.targets[0], ["--replay", options.replay.resolve()])[0]
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(pool.map(lambda target: fuzz(target, options), options.targets or TARGETS))
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
