"""Timing whole processes, with their inputs in the page cache."""
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.model import Arguments, Bench, remove

MPIRUN_BANNER = "-" * 70
PEAK_SCRIPT = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def files_of(paths: Sequence[Path]) -> list[Path]:
    return [file for path in paths
            for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def warm(paths: Sequence[Path]) -> None:
    """Copies every byte: in a virtual machine, the first to touch a cached page pays for it."""
    os.sync()  # or this run would wait for what the last contestant left unwritten
    piece = bytearray(1 << 20)
    for path in files_of(paths):
        with open(path, "rb", buffering=0) as file:
            while file.readinto(piece):
                pass


def output_of(command: Arguments) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        message = done.stderr.split(MPIRUN_BANNER)[0].strip() or done.stderr
        raise RuntimeError(f"status {done.returncode}: {message[-2000:]}")
    return done.stdout


def seconds_of(command: Arguments, inputs: Sequence[Path] = ()) -> float:
    warm(inputs)
    started = time.perf_counter()
    output_of(command)
    return time.perf_counter() - started


def run_ours(bench: Bench, arguments: Arguments, inputs: Sequence[Path], output: Path,
             ranks: int | None = None) -> float:
    remove(output)
    return seconds_of(bench.command([*arguments, "-o", output], ranks), inputs)


def peak_mib(command: Arguments) -> float:
    """Of the largest process. A child inherits its parent's peak, so a small parent starts it."""
    return int(output_of([sys.executable, "-S", "-c", PEAK_SCRIPT, *command])) / 1024


def medians(repeats: int, *contestants: Callable[[], float]) -> list[float]:
    """Runs them in turn."""
    rounds = [[contestant() for contestant in contestants] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds)]
