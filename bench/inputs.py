"""The inputs that several groups share. `share` is of the size in the main table."""
from pathlib import Path

from bench.model import Bench


def flights(bench: Bench, share: float = 1, suffix: str = ".csv", **style: int) -> Path:
    return bench.generated("flights", suffix, rows=bench.scaled(24e6 * share), **style)


def timeseries(bench: Bench, share: float = 1, **style: int) -> Path:
    return bench.generated("timeseries", ".csv", rows=bench.scaled(20e6 * share), **style)


def groupby(bench: Bench, share: float = 1, **style: int) -> Path:
    return bench.generated("groupby", ".csv", rows=bench.scaled(20e6 * share),
                           keys=bench.scaled(200e3), **style)


def reviews(bench: Bench, share: float = 1, suffix: str = ".csv", **style: int) -> Path:
    return bench.generated("reviews", suffix, rows=bench.scaled(2e6 * share),
                           keys=bench.scaled(60e3), **style)


def text(bench: Bench, share: float = 1, **style: int) -> Path:
    """A row is a line of 12 words."""
    return bench.generated("text", ".txt", rows=bench.scaled(10e6 * share),
                           keys=bench.scaled(300e3), **style)
