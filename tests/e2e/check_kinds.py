"""check_kinds.py ROWS FILE...: other programs read what tests/plugins/kinds.c wrote."""
import csv
import datetime
import json
import sys

import h5py

AWKWARD = [None, "", "NA", "NA_", "0042", " padded ", "日本", 'say "a,b"', "a\nb", "\x1b[2J", "#1",
           "a\\\tb"]
EPOCH = datetime.datetime(1970, 1, 1)


def expected(rows):
    def column(value, gaps=True):
        return [None if gaps and n % 7 == 3 else value(n) for n in range(rows)]

    return {
        "n": column(lambda n: n, False),
        "word": column(lambda n: AWKWARD[n % 50] if n % 50 < 12 else f"w{n % 1000}", False),
        "essay": column(lambda n: "x" * (5000 if n == 1 else 2)),
        "km/h": column(lambda n: n / 3),
        "byte": column(lambda n: n % 255),
        "at": column(lambda n: (n - 5) * 3600500000),
        "day": column(lambda n: n % 1000 * 86400000000, False),
        "pair": column(lambda n: [n, None if n % 7 == 3 else 0.5], False),
        "entries": column(lambda n: ["", "3:0.5", "3:0.5 7:1"][n % 3], False),
    }


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.decode() if isinstance(value, bytes) else None if value != value else value


def microseconds(text):
    return (datetime.datetime.fromisoformat(text) - EPOCH) // datetime.timedelta(microseconds=1)


def read_h5py(path):
    with h5py.File(path) as file:
        assert file.attrs["rankfold_format"] == 1
        result = file["result"]
        assert result["at"].attrs["units"] == "microseconds since 1970-01-01"
        assert "_FillValue" not in result["n"].attrs
        columns = {}
        for name, dataset in result.items():
            fill = dataset.attrs.get("_FillValue")
            columns[name] = [None if v == fill else v for v in plain(dataset[()].tolist())]
        return columns


def read_xarray(path, **how):
    import xarray
    with xarray.open_dataset(path, group="result", **how) as table:
        assert table["at"].dtype.kind == "M"
        assert str(table["day"].values[1]).startswith("1970-01-02T00")
        assert list(table["at"].isnull().values[2:5]) == [False, True, False]
        assert "km%2Fh" in table.drop_vars("pair").to_dataframe()
    with xarray.open_dataset(path, group="result", decode_times=False, **how) as table:
        return {name: plain(column.values.tolist()) for name, column in table.items()}


def read_netcdf4(path):
    import netCDF4
    # Before 4.9.1, netCDF crashes on any array of fixed-length text.
    version = [int(part) for part in netCDF4.__netcdf4libversion__.split("-")[0].split(".")]
    with h5py.File(path) as file:
        fixed = [name for name, dataset in file["result"].items() if dataset.dtype.kind == "S"]
    left_out = fixed if version < [4, 9, 1] else []
    columns = read_xarray(path, engine="netcdf4", drop_variables=left_out)
    return columns, left_out


def read_h5netcdf(path):
    columns = read_xarray(path, engine="h5netcdf", phony_dims="sort")
    # This engine gives fixed-length text as bytes, and leaves the _FillValue in them.
    return {**columns, "word": [None if word == "NA__" else word for word in columns["word"]]}


def read_jsonl(path):
    with open(path, encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    for name in "at", "day":
        columns[name] = [text and microseconds(text) for text in columns[name]]
    return columns


def read_delimited(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t" if path.endswith(".tsv") else ","))
    assert rows[1]["day"] == "1970-01-02"

    def column(name, convert):
        return [convert(row[name]) if row[name] else None for row in rows]

    # Python's reader does not tell empty text from none.
    words = [None if n % 50 == 0 and not row["word"] else row["word"] for n, row in enumerate(rows)]
    return {"n": column("n", int), "word": words, "essay": column("essay", str),
            "km/h": column("km/h", float), "byte": column("byte", int),
            "at": column("at", microseconds), "day": column("day", microseconds),
            "pair": [list(pair) for pair in zip(column("pair_1", float), column("pair_2", float))],
            "entries": [row["entries"] for row in rows]}


def readings(path, rows):
    if path.endswith(".h5"):
        yield "h5py", read_h5py(path), []
        if rows <= 1000:
            yield "netcdf4", *read_netcdf4(path)
            yield "h5netcdf", read_h5netcdf(path), []
    else:
        yield "python", read_jsonl(path) if path.endswith(".jsonl") else read_delimited(path), []


def main():
    rows = int(sys.argv[1])
    wanted = expected(rows)
    for path in sys.argv[2:]:
        for reader, columns, left_out in readings(path, rows):
            names = [name.replace("%2F", "/") for name in columns]
            assert names == [name for name in wanted if name not in left_out], (path, reader, names)
            for name, values in zip(names, columns.values()):
                wrong = [(a, b) for a, b in zip(values, wanted[name]) if a != b]
                assert len(values) == rows and not wrong, (path, reader, name, wrong[:3])


main()
