"""check_jobs.py FLIGHTS.csv: stats.h5, flights.h5 and describe.csv here agree with pandas."""
import sys

import h5py
import pandas as pd

flights = pd.read_csv(sys.argv[1], parse_dates=["time_hour"])


def check(path, table, expected):
    with h5py.File(path) as file:
        columns = {name: file[table][name][:] for name in expected.columns}
    actual = pd.DataFrame({name: values.astype(str) if values.dtype.kind in "SO" else values
                           for name, values in columns.items()})
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-12, atol=0)


check("stats.h5", "result", flights.groupby(["origin", "month"]).arr_delay
      .agg(["count", "sum", "mean", "std", "min", "max"]).reset_index())

delays = flights.rename(columns={"origin": "Origin", "year": "Year"})
quantiles = {f"p{level}": lambda values, q=level / 100: values.quantile(q)
             for level in (10, 50, 90)}
check("flights.h5", "result", delays.groupby("Origin").arr_delay
      .agg(flights="size", mean="mean", **quantiles).reset_index())
per_year = delays.groupby("Year").arr_delay.agg(flights="size", mean="mean", max="max")
check("flights.h5", "per_year", per_year.reset_index())
check("flights.h5", "totals", per_year.reset_index(drop=True))

profile = pd.read_csv("describe.csv", index_col="column")
assert list(profile.index) == list(flights.columns)
for name, row in profile.iterrows():
    values = flights[name].dropna()
    is_number = values.dtype.kind in "if"
    values = values.astype(int) if is_number else values
    assert list(row[["count", "nulls", "distinct", "min", "max"]]) == [
        len(values), len(flights) - len(values), values.nunique(), str(values.min()),
        str(values.max())], row
    assert abs(row["mean"] / values.mean() - 1) < 1e-12 if is_number else pd.isna(row["mean"]), row
