"""rankfold against itself: start-up, ranks, growth, memory, checkpoints."""
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench import inputs
from bench.answers import same_table
from bench.model import Arguments, Bench, Finding, Measure
from bench.timing import medians, peak_mib, run_ours, seconds_of

FLIGHTS_MEAN = ["stats", "--by", "Origin", "--of", "ArrDelay"]
TUNED_START = ["env", "OMPI_MCA_pml=ob1", "OMPI_MCA_ess_singleton_isolated=1",
               "HWLOC_COMPONENTS=-pci,-linuxio,-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero",
               "HWLOC_PLUGINS_BLACKLIST=hwloc_pci,hwloc_opencl,hwloc_gl",
               "OMPI_MCA_coll=^adapt,han,monitoring,sm"]
ALLOWANCE_MIB = 64
LEAST_BUDGET_MIB = 32


def at_most(title: str, ours: float, base: float, bound: float) -> Finding:
    return Finding(title, f"{ours / base:.2f}x ({ours:.3f} s against {base:.3f} s)",
                   f"at most {bound:g}x", ours <= bound * base)


def timed(bench: Bench, job: Arguments, path: Path, output: Path,
          ranks: int | None = None) -> partial[float]:
    return partial(run_ours, bench, [*job, path], [path], output, ranks)


def peak(bench: Bench, job: Arguments, path: Path, folder: Path) -> float:
    return peak_mib(bench.command([*job, path, "-o", folder / "peak.h5", "--overwrite"]))


def row_by_row(bench: Bench, path: Path, folder: Path) -> list[Finding]:
    plugin, job = medians(bench.repeats,
                          timed(bench, [bench.plugin("row_by_row")], path, folder / "plugin.h5"),
                          timed(bench, FLIGHTS_MEAN, path, folder / "job.h5"))
    same_table(folder / "plugin.h5", folder / "job.h5")
    return [at_most("a plugin that emits row by row, against `stats`", plugin, job, 1.3)]


def start_up(bench: Bench, path: Path, folder: Path) -> list[Finding]:
    command: Arguments = [bench.build / "bin" / "rankfold", "run", *FLIGHTS_MEAN, path,
                          "-o", folder / "small.h5", "--overwrite"]
    ours, empty = medians(4 * bench.repeats, partial(seconds_of, command, [path]),
                          partial(seconds_of, [*TUNED_START, bench.build / "bench" / "empty_mpi"]))
    return [at_most("1 MB with no launcher, against an empty MPI program", ours, empty, 3)]


def two_ranks(bench: Bench, title: str, job: Arguments, paths: Sequence[Path],
              folder: Path) -> list[Finding]:
    """Start-up is the time of the same job on a tiny input."""
    one, one_start, two, two_start = medians(
        bench.repeats, *(timed(bench, job, path, folder / "out.h5", ranks)
                         for ranks in (1, 2) for path in paths))
    gain = (one - one_start) / (two - two_start)
    return [Finding(f"1 rank to 2, start-up aside: {title}",
                    f"{gain:.2f}x ({one - one_start:.2f} s to {two - two_start:.2f} s)",
                    "at least 1.8x", gain >= 1.8)]


def growth(bench: Bench, title: str, job: Arguments, paths: Sequence[Path],
           folder: Path) -> list[Finding]:
    large, small = medians(bench.repeats,
                           *(timed(bench, job, path, folder / "out.h5") for path in paths))
    large_peak, small_peak = (peak(bench, job, path, folder) for path in paths)
    return [at_most(f"time for 10x the input: {title}", large, small, 11),
            Finding(f"peak memory for 10x the input: {title}",
                    f"{large_peak:.0f} MiB against {small_peak:.0f} MiB", "the same, within 10%",
                    large_peak <= 1.1 * small_peak)]


def few_keys_memory(bench: Bench, path: Path, folder: Path) -> list[Finding]:
    used = peak(bench, FLIGHTS_MEAN, path, folder)
    return [Finding("peak memory of a rank, 3 keys", f"{used:.0f} MiB",
                    f"under {ALLOWANCE_MIB} MiB", used < ALLOWANCE_MIB)]


def spilling(bench: Bench, path: Path, folder: Path) -> list[Finding]:
    """The state is taken to be a rank's peak memory with no budget."""
    job: Arguments = [bench.plugin("six_keys")]
    budget = max(round(peak(bench, job, path, folder) / 10), LEAST_BUDGET_MIB)
    squeezed: Arguments = [*job, "--memory", f"{budget}M", "--scratch", folder]
    spilled, held = medians(bench.repeats, timed(bench, squeezed, path, folder / "spilled.h5"),
                            timed(bench, job, path, folder / "held.h5"))
    same_table(folder / "spilled.h5", folder / "held.h5")
    used = peak(bench, squeezed, path, folder)
    return [at_most(f"20 M groups with a tenth of the memory, {budget} MiB", spilled, held, 2),
            Finding("peak memory of a rank in that run", f"{used:.0f} MiB",
                    f"at most {budget + ALLOWANCE_MIB} MiB", used <= budget + ALLOWANCE_MIB)]


def checkpoints(bench: Bench, title: str, job: Arguments, path: Path,
                folder: Path) -> list[Finding]:
    saving: Arguments = [*job, "--checkpoint", folder / "checkpoint"]
    saved, plain = medians(bench.repeats, timed(bench, saving, path, folder / "out.h5"),
                           timed(bench, job, path, folder / "out.h5"))
    return [at_most(f"with checkpoints, against without: {title}", saved, plain, 1.05)]


def incremental(bench: Bench, paths: Sequence[Path], folder: Path) -> list[Finding]:
    """Each turn adds a file of 1% to a folder. Start-up is a plain run on a tiny input."""
    path, extra, tiny = paths
    growing, output = folder / "growing", folder / "kept.h5"
    growing.mkdir()
    (growing / "0.csv").hardlink_to(path)
    command = bench.command([*FLIGHTS_MEAN, growing, "--incremental", "-o", output])
    seconds_of(command)

    def fold_in() -> float:
        shutil.copy(extra, growing / f"{len(list(growing.iterdir()))}.csv")
        return seconds_of(command)

    step, full, start = medians(bench.repeats, fold_in,
                                timed(bench, FLIGHTS_MEAN, growing, folder / "full.h5"),
                                timed(bench, FLIGHTS_MEAN, tiny, folder / "tiny.h5"))
    same_table(output, folder / "full.h5")
    return [at_most("an incremental run after 1% more data, against a full one, start-up aside",
                    step - start, full - start, 0.1)]


def workloads(bench: Bench) -> Iterator[Measure]:
    flights, groups, text = inputs.flights(bench), inputs.groupby(bench), inputs.text(bench)
    one_megabyte = bench.generated("flights", rows=11000)
    tiny_flights = bench.generated("flights", rows=100)
    many_keys: Arguments = [bench.plugin("sum_and_mean")]

    yield Measure("row-by-row", [flights], partial(row_by_row, bench, flights))
    yield Measure("start-up", [one_megabyte], partial(start_up, bench, one_megabyte))
    scaled: list[tuple[str, str, Arguments, list[Path]]] = [
        ("flights", "3 keys", FLIGHTS_MEAN, [flights, tiny_flights]),
        ("keys", "200,000 keys", many_keys,
         [groups, bench.generated("groupby", rows=100, keys=10)]),
        ("words", "word count", ["wordcount"],
         [text, bench.generated("text", ".txt", rows=100, keys=10)])]
    for name, title, job, paths in scaled:
        yield Measure(f"ranks-{name}", paths, partial(two_ranks, bench, title, job, paths))
    grown: list[tuple[str, str, Arguments, list[Path]]] = [
        ("flights", "3 keys", FLIGHTS_MEAN, [flights, inputs.flights(bench, 0.1)]),
        ("keys", "200,000 keys", many_keys, [groups, inputs.groupby(bench, 0.1)])]
    for name, title, job, paths in grown:
        yield Measure(f"growth-{name}", paths, partial(growth, bench, title, job, paths))
        yield Measure(f"checkpoint-{name}", paths[:1],
                      partial(checkpoints, bench, title, job, paths[0]))
    yield Measure("memory", [flights], partial(few_keys_memory, bench, flights))
    yield Measure("spilling", [groups], partial(spilling, bench, groups))
    steps = [flights, inputs.flights(bench, 0.01), tiny_flights]
    yield Measure("incremental", steps, partial(incremental, bench, steps))
