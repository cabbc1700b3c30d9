"""`stream` against the shell's pipeline, and `each` against its ideal time."""
import filecmp
import random
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench import inputs
from bench.model import Bench, Entry, Finding, Measure, Peer, Workload
from bench.timing import run_ours

TASKS = 200
MEAN_TASK_SECONDS = 0.15


def script(name: str) -> str:
    return shlex.join([sys.executable, "-E", str(Path(__file__).parent.parent / "scripts" / name)])


def same_bytes(ours: Path, theirs: Path) -> None:
    if not filecmp.cmp(ours, theirs, shallow=False):
        raise AssertionError("the files differ")


def streaming(bench: Bench) -> Workload:
    path, mapper, reducer = inputs.text(bench, 0.1), script("mapper.py"), script("reducer.py")

    def pipeline(_: None, output: Path) -> None:
        line = f'cat "$1" | {mapper} | LC_ALL=C sort -S 2G | {reducer} >"$2"'
        subprocess.run(["sh", "-c", line, "sh", path, output], check=True)

    return Workload("stream", "word count by a Python mapper and reducer", [path],
                    {"stream": ["stream", "--mapper", mapper, "--reducer", reducer, path]},
                    {"the pipeline": Peer(pipeline)}, target=1, check=same_bytes,
                    our_suffix=".txt", peer_suffix=".txt")


def uneven_tasks(bench: Bench, folder: Path) -> Sequence[Finding]:
    seeded = random.Random(1)
    lengths = [round(seeded.expovariate(1 / MEAN_TASK_SECONDS), 3) for _ in range(TASKS)]
    path = folder / "lengths.txt"
    path.write_text("".join(f"{length}\n" for length in lengths))
    arguments = ["--lines", "--command", "sleep"]
    seconds = run_ours(bench, ["each", *arguments, path], [], folder / "out.h5")
    excess = seconds / max(sum(lengths) / bench.cores, *lengths) - 1
    return [Finding(f"each: {TASKS} tasks of uneven length, over the ideal time", f"{excess:.1%}",
                    "within 10%", excess <= 0.1)]


def workloads(bench: Bench) -> Iterator[Entry]:
    yield streaming(bench)
    yield Measure("each", [], partial(uneven_tasks, bench))
