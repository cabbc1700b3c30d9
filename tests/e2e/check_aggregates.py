"""`make CSV N ORDER` writes hard numbers; `check CSV H5` holds a result to exact arithmetic."""
import csv
import math
import random
import sys
from collections import defaultdict
from fractions import Fraction

import h5py


def make(path, keys_a_kind, order):
    rng = random.Random(1)
    kinds = {
        "plain": lambda: rng.uniform(-1, 1),
        "offset": lambda: 1e9 + rng.random(),
        "tiny": lambda: rng.uniform(-1, 1) * 1e-30,
        "huge": lambda: rng.uniform(-1, 1) * 1e140,
        "mixed": lambda: rng.uniform(-1, 1) * 10.0 ** rng.randint(-150, 150),
        "cancel": lambda: rng.choice([1e100, -1e100, 1.0, 0.1]),
        "edge": lambda: rng.choice([-1, 1]) * 2.0 ** rng.choice([-77, -76, -75, 62, 63, 64]),
        "few": lambda: float(rng.randint(0, 3)),
    }
    rows = []
    for _ in range(20000):
        kind = rng.choice(sorted(kinds))
        x = "" if rng.random() < 0.05 else repr(kinds[kind]())
        n = rng.randint(-2 ** 50, 2 ** 50)
        text = "a start longer than any that a state holds " * rng.randint(0, 1)
        key = f"{kind}{rng.randrange(int(keys_a_kind))}"
        if order == "skewed" and rng.random() < 0.85:
            key = "common"
        rows.append(f"{key},{x},{n},{text}w{rng.randint(0, 400)}\n")
    if order == "sorted":
        rows.sort(key=lambda row: row.split(",")[0])
    with open(path, "w") as out:
        out.writelines(["k,x,n,t\n", *rows])


def comoment(xs, ys):
    return len(xs) * sum(x * y for x, y in zip(xs, ys)) - sum(xs) * sum(ys)


def quantile(values, fraction):
    rank = fraction * (len(values) - 1)
    low, high = values[math.floor(rank)], values[math.ceil(rank)]
    return low + (rank - math.floor(rank)) * (high - low)


def expected(rows):
    present = [(float(x), int(n), t) for x, n, t in rows if x]
    floats = sorted(x for x, _, _ in present)
    xs = [Fraction(x) for x, _, _ in present]
    paired = [Fraction(n) for _, n, _ in present]
    ns = [Fraction(n) for _, n, _ in rows]
    texts = [t.encode() for _, _, t in rows]
    covariance = comoment(xs, paired)
    return {
        "rows": len(rows), "count": len(xs), "sum": float(sum(xs)),
        "mean": float(sum(xs) / len(xs)),
        "var": float(comoment(xs, xs) / (len(xs) * (len(xs) - 1))),
        "min": floats[0], "max": floats[-1], "distinct": len(set(floats)),
        "median": quantile(floats, 0.5), "p90": quantile(floats, 0.9),
        "n_sum": sum(ns), "n_mean": float(sum(ns) / len(ns)),
        "n_std": math.sqrt(comoment(ns, ns) / (len(ns) * (len(ns) - 1))),
        "t_min": min(texts), "t_max": max(texts), "t_distinct": len(set(texts)),
        "arg_min": min((x, t.encode()) for x, _, t in present)[1],
        "arg_max": min((-x, n) for x, n, _ in present)[1],
        "corr": (1 if covariance > 0 else -1) * math.sqrt(
            covariance ** 2 / (comoment(xs, xs) * comoment(paired, paired))),
    }


def check(path, result):
    groups = defaultdict(list)
    with open(path) as source:
        for key, *rest in list(csv.reader(source))[1:]:
            groups[key.encode()].append(rest)
    table = {name: column[:] for name, column in h5py.File(result)["result"].items()}
    assert list(table["k"]) == sorted(groups)
    for row, key in enumerate(sorted(groups)):
        for name, value in expected(groups[key]).items():
            actual = table[name][row]
            same = math.isclose(actual, value, rel_tol=1e-15) if name == "corr" else actual == value
            assert same, (key, name, actual, value)


{"make": make, "check": check}[sys.argv[1]](*sys.argv[2:])
