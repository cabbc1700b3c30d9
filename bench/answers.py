"""Checks that rankfold and a peer gave the same table."""
from pathlib import Path

import h5py
import polars as pl
from polars.testing import assert_frame_equal

MOST_ROWS = 500_000  # of a longer table, this many are compared, evenly spaced


def read_column(name: str, dataset: h5py.Dataset, step: int) -> pl.Series:
    values = dataset[:][::step]
    is_text = values.dtype.kind in "SO"
    column = pl.Series(name, values.tolist() if is_text else values)
    column = column.cast(pl.String) if is_text else column
    fill = dataset.attrs.get("_FillValue")
    if fill is not None and not column.dtype.is_float():
        column = column.replace(fill.item() if hasattr(fill, "item") else fill, None)
    return column.cast(pl.Datetime("us")) if "units" in dataset.attrs else column


def read_table(path: Path) -> tuple[int, pl.DataFrame]:
    """The row count, and the rows to compare."""
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            datasets = {name: dataset for name, dataset in file["result"].items()
                        if not dataset.is_scale}
            rows = len(next(iter(datasets.values())))
            step = rows // MOST_ROWS + 1
            return rows, pl.DataFrame([read_column(*item, step) for item in datasets.items()])
    if path.suffix == ".csv":
        table = pl.scan_csv(path, try_parse_dates=True)
    elif path.suffix == ".jsonl":
        table = pl.scan_ndjson(path)
    else:
        table = pl.scan_parquet(path / "*.parquet" if path.is_dir() else path)
    rows = table.select(pl.len()).collect().item()
    return rows, table.gather_every(rows // MOST_ROWS + 1).collect()


def comparable(table: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.selectors.numeric().cast(pl.Float64).fill_nan(None)
    return table.with_columns(numbers, pl.selectors.temporal().dt.to_string("%F %T"))


def same_table(ours: Path, theirs: Path) -> None:
    """Each column of the peer's is in ours, in the same row order, with numbers to 9 digits.

    Columns whose names begin with _ are left out.
    """
    our_rows, our_table = read_table(ours)
    their_rows, their_table = read_table(theirs)
    their_table = their_table.drop(pl.selectors.starts_with("_"))
    if our_rows != their_rows or our_rows == 0:
        raise AssertionError(f"{our_rows} rows against {their_rows}")
    if absent := set(their_table.columns) - set(our_table.columns):
        raise AssertionError(f"rankfold has no column {min(absent)}")
    assert_frame_equal(comparable(our_table.select(their_table.columns)), comparable(their_table),
                       rel_tol=1e-9, abs_tol=1e-12)
