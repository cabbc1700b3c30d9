"""Saved results as Markdown."""
import importlib.metadata
import math
import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from bench.model import Bench, Finding
from bench.race import Race, family
from bench.timing import output_of

PEER_PACKAGES = ("duckdb", "polars", "dask", "pyspark", "scikit-learn")


def describe_machine(bench: Bench) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ours = "; ".join(output_of([bench.build / "bin" / "rankfold", "--version"]).splitlines())
    peers = [f"{name} {found.version}" for name in PEER_PACKAGES
             for found in importlib.metadata.distributions(name=name)]
    return (f"{bench.cores} cores of {processor[1] if processor else platform.machine()}, "
            f"{memory:.0f} GiB; scale {bench.scale:g}. {ours}. {', '.join(peers)}.")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for row in [header, ["---"] * len(header), *rows]:
        yield "| " + " | ".join(row) + " |"
    yield ""


def seconds(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1}f} s"


def verdict(met: bool) -> str:
    return "" if met else " **missed**"


def peer_times(race: Race) -> dict[str, float]:
    """By family, the faster of its engines."""
    times: dict[str, float] = {}
    for name, runs in race.peers.items():
        times[family(name)] = min(median(runs), times.get(family(name), math.inf))
    return times


def ratio(race: Race, way: str) -> float:
    rivals = [median(runs) for name, runs in race.peers.items() if name not in race.peer_targets]
    return min(rivals, default=math.nan) / median(race.ours[way])


def race_row(race: Race, way: str, families: Sequence[str]) -> list[str]:
    ours, peers = median(race.ours[way]), peer_times(race)
    cells = {name: seconds(value) for name, value in peers.items()}
    for name in peers.keys() & race.peer_targets.keys():
        lead, target = peers[name] / ours, race.peer_targets[name]
        cells[name] += f" ({lead:.0f}x{'' if lead >= target else f', **missed** {target:g}x'})"
    lead = ratio(race, way)
    outcome = "" if math.isnan(lead) else f"{lead:.1f}x{verdict(lead >= race.target)}"
    return [race.title, f"{race.size / 1e9:.2f} GB", way, seconds(ours),
            *(cells.get(name, "") for name in families),
            "**fault**" if race.faults else outcome, f"{race.target:g}x"]


def race_table(races: Sequence[Race]) -> Iterator[str]:
    families = list(dict.fromkeys(family(name) for race in races for name in race.peers))
    yield from table(["workload", "input", "through", "rankfold", *families, "ratio", "target"],
                     [race_row(race, way, families) for race in races for way in race.ours])
    firsts = [ratio(race, next(iter(race.ours))) for race in races if race.ours]
    if len(firsts) > 1 and not any(map(math.isnan, firsts)):
        yield f"Geometric mean of each workload's first ratio: {geometric_mean(firsts):.1f}x.\n"


def markdown(results: Sequence[dict[str, Any]]) -> Iterator[str]:
    yield from (f"{machine}\n" for machine in dict.fromkeys(one["machine"] for one in results))
    for group in dict.fromkeys(one["group"] for one in results):
        members = [one for one in results if one["group"] == group]
        races = [Race(**one["race"]) for one in members if "race" in one]
        findings = [Finding(**found) for one in members for found in one.get("findings", [])]
        yield f"### {group.capitalize()}\n"
        if races:
            yield from race_table(races)
        if findings:
            yield from table(["measure", "result", "target"],
                             [[one.title, one.measured + verdict(one.met), one.target]
                              for one in findings])
        yield from (f"Fault in {one['name']}: {fault}\n"
                    for one in members for fault in one["faults"])
