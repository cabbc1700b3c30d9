"""Holds the sql job to DuckDB's answers, and to its own bits however it is run."""

import argparse
import datetime
import decimal
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import h5py

from expressions import TYPE_NAMES, quoted
from queries import COLUMNS, Queries, write_tables

ROOT = Path(__file__).resolve().parents[2]
QUERIES_A_RUN = 25
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", "3"]
TIGHT = ["--chunk-size", "700", "--memory", "32M"]
ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_mpi_yield_when_idle": "1", **os.environ}


class Failure(Exception):
    pass


def read_column(dataset):
    fill = dataset.attrs.get("_FillValue")
    if dataset.dtype.kind in "SO":
        fill = fill.decode() if isinstance(fill, bytes) else fill
        return [None if text == fill else text for text in map(bytes.decode, dataset[:])]
    fill = None if fill is None else fill.item()
    return [None if value == fill or value != value else value for value in dataset[:].tolist()]


def run_ours(launcher, program, options, script, folder, tables):
    """Each table's rows."""
    (folder / "script.sql").write_text(script, encoding="utf-8")
    command = [*launcher, program, "run", "sql", "--file", "script.sql", *options, "--quiet",
               "--overwrite", "-o", "out.h5"]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=600)
    if done.returncode != 0:
        raise Failure(f"{' '.join(command)}: {done.stderr.decode(errors='replace')[:2000]}")
    with h5py.File(folder / "out.h5") as file:
        return [list(zip(*map(read_column, file[name].values()))) for name in tables]


def as_stored(value):
    """A value of DuckDB's, in our types."""
    if isinstance(value, datetime.date):
        time = datetime.datetime(*value.timetuple()[:6], getattr(value, "microsecond", 0))
        return (time - datetime.datetime(1970, 1, 1)) // datetime.timedelta(microseconds=1)
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, bool):
        return int(value)
    return None if value != value else value


def run_theirs(database, sql):
    return [tuple(map(as_stored, row)) for row in database.execute(sql).fetchall()]


def same_value(ours, theirs, rough):
    if rough and isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-6)
    return ours == theirs and type(ours) is type(theirs)


def check_rows(ours, theirs, rough, ordered):
    def sort_key(row):
        """Reals that may differ in their last digits count coarsely first, and then exactly."""
        return [(value is None, float(f"{value:.{digits}e}") if loose and value else value or 0)
                if not isinstance(value, str) else (False, value)
                for digits in (5, 16)
                for loose, value in sorted(zip(rough, row), key=lambda pair: pair[0])]

    if len(ours) != len(theirs):
        raise Failure(f"{len(ours)} rows, but DuckDB has {len(theirs)}")
    if not ordered:
        ours, theirs = sorted(ours, key=sort_key), sorted(theirs, key=sort_key)
    for number, (left, right) in enumerate(zip(ours, theirs)):
        if len(left) != len(right) or not all(map(same_value, left, right, rough)):
            raise Failure(f"row {number} is {left}, but DuckDB has {right}")


def check_queries(program, folder, cases, broadcast):
    """One rank with the defaults, then three with small chunks, little memory and shuffles."""
    tables = [f"q{number}" for number in range(len(cases))]
    script = "".join(f"CREATE TABLE {name} AS {query.sql};\n"
                     for name, (query, _) in zip(tables, cases))
    alone = run_ours([], program, ["-n", "1"], script, folder, tables)
    spread = run_ours(MPIRUN, program, [*TIGHT, "--broadcast", str(broadcast)], script, folder,
                      tables)
    for (query, theirs), ours, again in zip(cases, alone, spread):
        check_rows(ours, theirs, [column.rough for column in query.columns],
                   query.ordered_sql is not None)
        if repr(ours) != repr(again):
            raise Failure(f"the rows differ on 3 ranks with --broadcast {broadcast}")


def count_failures(program, folder, cases, broadcast):
    """Halves a failing script until the queries at fault stand alone."""
    try:
        check_queries(program, folder, cases, broadcast)
        return 0
    except Failure as failure:
        half = len(cases) // 2
        alone = sum(count_failures(program, folder, part, broadcast)
                    for part in (cases[:half], cases[half:]) if half > 0)
        if alone == 0:
            print(f"FAIL {folder.name}: {failure}", *(query.sql for query, _ in cases), "",
                  sep="\n", flush=True)
        return max(alone, 1)


def generate_cases(rng, folder, count):
    """Queries with DuckDB's answers. One that DuckDB refuses, for overflow say, is drawn again."""
    queries = Queries(rng, write_tables(rng, folder))
    database = duckdb.connect(config={"threads": 1})
    types = {name: TYPE_NAMES[kind] for name, kind in COLUMNS.items()}
    for name in queries.sizes:
        database.execute(f"CREATE TABLE {name} AS FROM read_csv(?, columns = {types}, header = 1)",
                         [str(folder / f"{name}.csv")])
    cases, refused = [], 0
    while len(cases) < count:
        query = queries.query(outermost=True)
        try:
            sql = re.sub(r"'(\w)\.csv'", r"\1", query.ordered_sql or query.sql)
            rows = run_theirs(database, sql)
        except duckdb.Error:
            refused += 1
            continue
        if rows or rng.random() < 0.1:  # an empty answer tests little
            cases.append((query, rows))
    return cases, refused


def check_generated(program, work, total, seed):
    failures = rows = refused = 0
    for run, first in enumerate(range(0, total, QUERIES_A_RUN)):
        rng = random.Random(f"{seed}/{run}")
        folder = work / f"run{run}"
        folder.mkdir()
        cases, redrawn = generate_cases(rng, folder, min(QUERIES_A_RUN, total - first))
        failures += count_failures(program, folder, cases, rng.choice([0, 10, 100]))
        rows += sum(len(theirs) for _, theirs in cases)
        refused += redrawn
    print(f"{total} generated queries, {rows} rows ({refused} more that DuckDB refused): "
          f"{failures} failed")
    return failures


def check_examples(program, work):
    """The page's queries under its heading "Examples", on the files that it makes."""
    page = (ROOT / "docs/sql.md").read_text().split("\n## Examples\n")[1].split("\n## ")[0]
    folder = work / "examples"
    folder.mkdir()
    plain = work / "for-duckdb"
    plain.mkdir()
    for path in (ROOT / "tests/data").glob("*.csv"):
        (folder / path.name).symlink_to(path)
        (plain / path.name).write_text(re.sub(r"(?<=,)NA(?=,|\n)", "", path.read_text()))
    for name, text in re.findall(r"cat > (\S+) <<'END'\n(.*?)END\n", page, re.DOTALL):
        (folder / name).write_text(text)
        (plain / name).write_text(text)
    examples = re.findall(r'rankfold run sql "(.*?)"', page, re.DOTALL)
    database = duckdb.connect()
    database.execute(f"SET file_search_path = {quoted(str(plain))}")
    for sql in examples:
        [ours] = run_ours(MPIRUN, program, [], sql, folder, ["result"])
        theirs = run_theirs(database, sql)
        check_rows(ours, theirs, [True] * len(theirs[0]), "ORDER BY" in sql)
    print(f"{len(examples)} documented examples agree")
    return 0 if examples else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--queries", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="an empty folder to leave the tables in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = options.keep or Path(temporary)
        failures = check_generated(options.program, work, options.queries, options.seed)
        failures += check_examples(options.program, work)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
