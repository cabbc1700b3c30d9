"""Runs one workload: rankfold and its peers in turn, with the answers checked."""
import json
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from bench.model import Bench, Workload, remove
from bench.timing import files_of, output_of, run_ours, warm

RUN_ONCE_SECONDS = 10
OUT_OF_THE_RACE = 1.3  # times the fastest peer


@dataclass
class Race:
    """What is saved of a workload: each contestant's times, and each fault."""
    title: str
    size: int
    target: float
    ours: dict[str, list[float]] = field(default_factory=dict)
    peers: dict[str, list[float]] = field(default_factory=dict)
    peer_targets: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def family(peer: str) -> str:
    return peer.split(",")[0]


def serve_peer(workload: Workload, name: str, output: Path) -> None:
    """The peer's own process. Prints the seconds."""
    peer = workload.peers[name]
    with peer.start() as session:
        warm(workload.inputs)
        started = time.perf_counter()
        peer.run(session, output)
        seconds = time.perf_counter() - started
    print(seconds)


def run_peer(workload: Workload, name: str, output: Path) -> float:
    remove(output)
    request = json.dumps([workload.name, name, str(output)])
    printed = output_of([sys.executable, "-m", "bench", *sys.argv[1:], "--peer", request])
    return float(printed.split()[-1])


def peers_to_repeat(race: Race, quick: bool) -> list[str]:
    """From the first round: all but the slow, and the engines or peers that cannot be fastest."""
    first = {name: times[0] for name, times in race.peers.items()}

    def best_rival(name: str) -> float:
        return min(seconds for other, seconds in first.items()
                   if quick or family(other) == family(name))

    return [name for name, seconds in first.items()
            if seconds <= min(RUN_ONCE_SECONDS, OUT_OF_THE_RACE * best_rival(name))]


def run_race(bench: Bench, workload: Workload, peers: list[str], quick: bool, folder: Path) -> Race:
    size = sum(file.stat().st_size for file in files_of(workload.inputs))
    race = Race(workload.title, size, workload.target)
    race.peer_targets = {name: peer.target for name, peer in workload.peers.items() if peer.target}
    outputs = {name: folder / f"ours{i}{workload.our_suffix}"
               for i, name in enumerate(workload.ours)}
    theirs = folder / f"theirs{workload.peer_suffix}"

    def take_turn(name: str) -> bool:
        try:
            if name in outputs:
                seconds = run_ours(bench, workload.ours[name], workload.inputs, outputs[name])
            else:
                seconds = run_peer(workload, name, theirs)
        except RuntimeError as error:
            race.faults.append(f"{name} failed: {error}")
            return False
        (race.ours if name in outputs else race.peers).setdefault(name, []).append(seconds)
        print(f"{workload.name}: {name} {seconds:.2f} s", file=sys.stderr)
        return True

    def check(ours: str, peer: str) -> None:
        try:
            workload.check(outputs[ours], theirs)
        except AssertionError as error:
            race.faults.append(f"{ours} and {peer} disagree: {error}")

    working = [name for name in workload.ours if take_turn(name)]
    for peer in peers:
        if take_turn(peer):
            for name in working:
                check(name, peer)
    for name in [*working, *peers_to_repeat(race, quick)] * (bench.repeats - 1):
        take_turn(name)
    return race
