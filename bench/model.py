"""What a workload is, and the settings and inputs that all of them share."""
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.answers import same_table

Arguments = Sequence[str | Path]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass
class Bench:
    build: Path
    data: Path
    scale: float
    cores: int
    repeats: int
    recipes: dict[Path, Callable[[Path], object]] = field(default_factory=dict)

    def scaled(self, count: float) -> int:
        return max(1, round(count * self.scale))

    def plugin(self, name: str) -> Path:
        """bench/plugins/NAME.c, compiled."""
        return self.build / "bench" / f"{name}.so"

    def command(self, arguments: Arguments, ranks: int | None = None) -> list[str | Path]:
        """`rankfold run` under mpirun, by default on all the cores in use."""
        return ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", str(ranks or self.cores),
                self.build / "bin" / "rankfold", "run", *arguments]

    def derived(self, name: str, make: Callable[[Path], object]) -> Path:
        """An input that `make` writes when it is first needed. It is cached by its name."""
        self.recipes[self.data / name] = make
        return self.data / name

    def generated(self, kind: str, suffix: str = ".csv", **settings: int) -> Path:
        """An input from bench/generate. Pass counts through `scaled`."""
        given = [f"{name}={int(value)}" for name, value in settings.items()]
        name = "-".join([kind, *given]).replace("=", "_") + suffix
        generator = self.build / "bench" / "generate"
        return self.derived(
            name, lambda path: subprocess.run([generator, kind, path, *given], check=True))

    def ensure(self, path: Path) -> Path:
        """Makes an input unless it is cached. It appears whole or not at all."""
        if not path.exists():
            print(f"making {path.name}", file=sys.stderr)
            draft = path.with_name(f"draft{os.getpid()}-{path.name}")
            try:
                self.recipes[path](draft)
                draft.rename(path)
            finally:
                remove(draft)
            os.sync()  # or the writing would go on under the first timed runs
        return path


@dataclass(frozen=True)
class Peer:
    """`run(session, output)` is timed, in a process of its own. `start` gives the session untimed.

    Peers named "Polars, streaming" and "Polars, in-memory" count as one: the faster.
    """
    run: Callable[[Any, Path], object]
    start: Callable[[], AbstractContextManager[Any]] = nullcontext
    slow: bool = False  # left out by --no-slow
    target: float | None = None  # its own, which keeps it out of the workload's ratio


@dataclass(frozen=True)
class Workload:
    """A race. `ours` names ways to ask rankfold: the arguments of `rankfold run`, less -o."""
    name: str
    title: str
    inputs: Sequence[Path]
    ours: Mapping[str, Arguments]
    peers: Mapping[str, Peer]
    target: float  # the fastest peer's time over ours
    check: Callable[[Path, Path], None] = same_table  # our output and a peer's; raises
    our_suffix: str = ".h5"
    peer_suffix: str = ".parquet"


@dataclass(frozen=True)
class Finding:
    title: str
    measured: str
    target: str
    met: bool


@dataclass(frozen=True)
class Measure:
    """Anything but a race. `run` is given an empty folder."""
    name: str
    inputs: Sequence[Path]
    run: Callable[[Path], Sequence[Finding]]


Entry = Workload | Measure
