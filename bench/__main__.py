"""Times rankfold against its peers, and prints the ratios as Markdown."""
import argparse
import json
import os
import sys
import tempfile
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from bench.model import Bench, Entry, Workload
from bench.race import run_race, serve_peer
from bench.report import describe_machine, markdown
from bench.workloads import discover


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="workloads or groups, or patterns for them (default: all)")
    add("--build", type=Path, default=Path("build"))
    add("--data", type=Path, default=Path("build/bench/data"), help="inputs and saved results")
    add("--scale", type=float, default=1, help="of the inputs' sizes")
    add("--repeats", type=int, default=5)
    add("--cores", type=int, default=len(os.sched_getaffinity(0)))
    add("--no-slow", action="store_true", help="leave out slow peers, such as Dask and Spark")
    add("--no-peers", action="store_true", help="time rankfold alone")
    add("--quick", action="store_true", help="repeat only the peers that are near the fastest")
    add("--list", action="store_true", help="print the workloads' names")
    add("--inputs", action="store_true", help="only make the inputs")
    add("--report", action="store_true", help="only print the results saved at this scale")
    add("--peer", type=json.loads, help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def choose(entries: list[tuple[str, Entry]], patterns: list[str]) -> list[tuple[str, Entry]]:
    def matches(pattern: str, group: str, entry: Entry) -> bool:
        return pattern == group or fnmatch(entry.name, pattern)

    for pattern in patterns:
        if not any(matches(pattern, *item) for item in entries):
            sys.exit(f"no workload or group is named {pattern}; see --list")
    return [item for item in entries if any(matches(one, *item) for one in patterns or ["*"])]


def run_entry(bench: Bench, entry: Entry, options: argparse.Namespace) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="output-", dir=bench.data) as folder:
        if isinstance(entry, Workload):
            peers = [name for name, peer in entry.peers.items()
                     if not (options.no_peers or (options.no_slow and peer.slow))]
            race = run_race(bench, entry, peers, options.quick, Path(folder))
            return {"race": asdict(race), "faults": race.faults}
        try:
            return {"findings": [asdict(found) for found in entry.run(Path(folder))], "faults": []}
        except (RuntimeError, AssertionError) as error:
            return {"faults": [str(error)]}


def main() -> int:
    options = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:options.cores])
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    bench = Bench(options.build.resolve(), options.data.resolve(), options.scale, options.cores,
                  options.repeats)
    chosen = choose(list(discover(bench)), options.names)
    if options.peer:
        name, peer, output = options.peer
        workload = next(one for _, one in chosen if isinstance(one, Workload) and one.name == name)
        serve_peer(workload, peer, Path(output))
        return 0
    if options.list:
        print("\n".join(f"{group:10} {entry.name}" for group, entry in chosen))
        return 0

    saved = bench.data / f"results-{bench.scale:g}"
    saved.mkdir(parents=True, exist_ok=True)
    for group, entry in [] if options.report else chosen:
        for path in entry.inputs:
            bench.ensure(path)
        if not options.inputs:
            result = {"name": entry.name, "group": group, "machine": describe_machine(bench),
                      **run_entry(bench, entry, options)}
            (saved / f"{entry.name}.json").write_text(json.dumps(result))
    if options.inputs:
        return 0

    files = [saved / f"{entry.name}.json" for _, entry in chosen]
    results = [json.loads(file.read_text()) for file in files if file.exists()]
    print("\n".join(markdown(results)))
    return int(any(result["faults"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
