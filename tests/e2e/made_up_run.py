"""made_up_run.py [FILE RANKS PHASE]...: the records of looping runs that one phase dominates."""
import sys

import h5py
import numpy

ROUNDS = 100


def table(file, path, names, rows):
    group = file.create_group(path, track_order=True)
    for name, values in zip(names.split(), zip(*rows)):
        group[name] = numpy.array(values, "S" if isinstance(values[0], str) else None)


def write(file, ranks, longest):
    random = numpy.random.default_rng(1)
    file.attrs["rankfold_format"] = 1
    file.create_group("run").attrs.update(command="rankfold run fit", job="fit", version="0")
    table(file, "result", "feature weight", [("x", 0.5)])
    table(file, "history", "iteration objective", [(i, 1 / (i + 1)) for i in range(ROUNDS)])
    table(file, "run/stages", "stage name reads reduce seconds",
          [(0, "read", "files", "none", 1.0)] +
          [(1 + i, f"step {i}", "0", "tree", 1.0) for i in range(ROUNDS)])
    table(file, "run/ranks", "rank bytes_spilled",
          [(rank, 10**9 if longest == "sort" else 0) for rank in range(ranks)])
    phases = []
    for rank in range(ranks):
        for stage in range(ROUNDS + 1):
            split = random.uniform(0.6, 0.9)
            phases += [(rank, stage, longest, float(stage), split),
                       (rank, stage, "exchange", stage + split, 1 - split)]
    table(file, "run/phases", "rank stage phase start seconds", phases)


for path, count, phase in zip(*[iter(sys.argv[1:])] * 3):
    with h5py.File(path, "w") as result:
        write(result, int(count), phase)
