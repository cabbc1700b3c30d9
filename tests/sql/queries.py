"""Random tables, and random queries over them."""

import csv
import datetime
import random
from dataclasses import dataclass

from expressions import KINDS, WORDS, Expressions, Value

COLUMNS = {"id": "int", "k": "int", "n": "int", "x": "real", "y": "real", "s": "text", "t": "time"}


def random_row(rng, number, keys):
    time = datetime.datetime(rng.choice([1969, 2019, 2020]), 1, 1) + datetime.timedelta(
        days=rng.randrange(366), seconds=rng.choice([0, rng.randrange(86400)]))
    cells = [rng.randrange(keys), rng.randint(-40, 99), rng.randint(-8, 24) / 4,
             rng.uniform(-50, 50), rng.choice(WORDS), time]
    # A full first row settles each column's type.
    return [number] + [None if number > 0 and rng.random() < 0.12 else cell for cell in cells]


def write_tables(rng, folder):
    """Returns each table's name and row count. `id` is unique, and rises."""
    sizes = {"a": rng.randint(1, 6), "b": rng.randint(8, 20), "c": rng.randint(30, 70),
             "d": rng.randint(2100, 2600)}
    for name, size in sizes.items():
        keys = rng.choice([4, 12, 60])
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(random_row(rng, number, keys) for number in range(size))
    return sizes


@dataclass
class Query:
    sql: str
    columns: list
    most_rows: int
    # The same, with an ORDER BY for the order that we promise. None if SQL cannot say it.
    ordered_sql: str | None = None


class Queries:
    MOST_ROWS = 200_000

    def __init__(self, rng: random.Random, sizes):
        self.rng = rng
        self.sizes = sizes
        self.names = 0

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def chance(self, probability):
        return self.rng.random() < probability

    def table(self, depth, room, named):
        """Some SQL for FROM, its columns, its most rows, and what orders them."""
        alias = self.name("t")
        inner = None
        if named and self.chance(0.6):
            source, inner = self.rng.choice(named)
        elif depth > 0 and self.chance(0.3):
            inner = self.query(depth - 1)
            source = f"({inner.sql})"
        if inner is not None and inner.most_rows <= room:
            columns = [Value(f"{alias}.{c.sql}", c.kind, c.rough) for c in inner.columns]
            return f"{source} {alias}", columns, inner.most_rows, None
        name = self.rng.choice([n for n, size in self.sizes.items() if size <= room] or ["a"])
        columns = [Value(f"{alias}.{column}", kind) for column, kind in COLUMNS.items()]
        return f"'{name}.csv' AS {alias}", columns, self.sizes[name], f"{alias}.id"

    def join_condition(self, left, right):
        left_side, right_side = Expressions(self.rng, left), Expressions(self.rng, right)
        parts = []
        for _ in range(self.rng.choice([0, 1, 1, 1, 1, 1, 1, 2])):
            kinds = self.rng.choice([("int", "int")] * 5 + [("text", "text"), ("int", "real"),
                                                            ("real", "real"), ("bool", "bool")])
            sides = [left_side.key(kinds[0]), right_side.key(kinds[1])]
            self.rng.shuffle(sides)
            parts.append(" = ".join(sides))
        while not parts or self.chance(0.25):
            columns = self.rng.choice([left, right, left + right])
            parts.append(Expressions(self.rng, columns).of("bool", 1))
        return " AND ".join(parts)

    def from_clause(self, depth, named):
        """FROM and WHERE, their columns, their most rows, and what orders them."""
        sql, columns, rows, position = self.table(depth, self.MOST_ROWS, named)
        order, where, since_comma = [position], [], columns
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2, 3])):
            table, added, size, position = self.table(depth, self.MOST_ROWS // rows, named)
            kind = self.rng.choice([",", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN"])
            if kind == ",":
                sql += f", {table}"
                where.append(self.join_condition(columns, added))
                since_comma = []
            else:
                sql += f" {kind} {table} ON {self.join_condition(since_comma, added)}"
            columns, since_comma = columns + added, since_comma + added
            rows *= size
            order.append(position)
        while self.chance(0.35):
            where.append(Expressions(self.rng, columns).of("bool", self.rng.choice([1, 2])))
        self.rng.shuffle(where)
        if where:
            sql += " WHERE " + " AND ".join(where)
        return sql, columns, rows, None if None in order else order

    def aggregate(self, values: Expressions):
        rng = self.rng
        some, number = values.value(depth=1), values.of(rng.choice(["int", "real"]), 0)
        ids = [c.sql for c in values.columns if c.sql.endswith(".id")]
        choices = [
            Value("count(*)", "int"), Value(f"count({some.sql})", "int"),
            Value(f"count(DISTINCT {some.sql})", "int"),
            Value(f"min({some.sql})", some.kind), Value(f"max({some.sql})", some.kind),
            Value(f"sum({values.of('int', 1)} % 1000)", "int"),
            Value(f"median({values.of('date', 1)})", "time"),
            Value(f"sum({values.of('decimal', 1)})", "decimal", rough=True),
            Value(f"{rng.choice(['sum', 'avg', 'median'])}({number})", "real", rough=True),
            Value(f"{rng.choice(['stddev_samp', 'var_samp', 'var_pop', 'stddev_pop'])}({number})",
                  "real", rough=True),
            Value(f"quantile_cont({number}, {rng.choice([0, 0.1, 0.5, 0.75, 1])})", "real", True),
        ]
        if ids:
            table = rng.choice(ids)[:-len(".id")]
            column = rng.choice(list(COLUMNS))
            choices += [Value(f"arg_{rng.choice(['min', 'max'])}({table}.{column}, {table}.id)",
                              COLUMNS[column]),
                        Value(f"corr({table}.x, {table}.n)", "real", rough=True)]
        chosen = rng.choice(choices)
        if self.chance(0.1):
            chosen.sql += f" FILTER (WHERE {values.of('bool', 1)})"
        if chosen.sql.startswith("sum") and chosen.kind == "int":
            chosen.sql = f"CAST({chosen.sql} AS BIGINT)"  # DuckDB's has 128 bits
        return chosen

    def outputs(self, columns, kinds):
        values = Expressions(self.rng, columns)
        if kinds is not None:
            return [values.value(kind, 1) for kind in kinds]
        outputs = []
        for _ in range(self.rng.randint(1, 4)):
            if self.chance(0.5):
                outputs.append(self.rng.choice(columns))
            else:
                outputs.append(values.rough() if self.chance(0.05) else values.value())
        return outputs

    def grouping(self, columns, kinds):
        """The outputs, the clauses and the keys."""
        values = Expressions(self.rng, columns)
        keys = [self.rng.choice(values.columns) if values.columns and self.chance(0.7)
                else values.value(depth=1) for _ in range(self.rng.choice([0, 1, 1, 2, 3]))]
        keys = [key for key in keys if any(column.sql in key.sql for column in columns)]
        known = keys + [self.aggregate(values) for _ in range(self.rng.randint(1, 4))]
        clauses = " GROUP BY " + ", ".join(key.sql for key in keys) if keys else ""
        if not keys or self.chance(0.25):
            test = Expressions(self.rng, known).of("bool", 1) if self.chance(0.5) else "TRUE"
            clauses += f" HAVING count(*) >= {self.rng.choice([0, 0, 2])} AND {test}"
        outputs = known if kinds is None and self.chance(0.5) else self.outputs(known, kinds)
        return outputs, clauses, [key.sql for key in keys]

    def select(self, depth, kinds=None, named=()):
        source, columns, rows, order = self.from_clause(depth, named)
        if self.chance(0.4):
            outputs, clauses, order = self.grouping(columns, kinds)
        else:
            outputs, clauses = self.outputs(columns, kinds), ""
        names = [self.name("c") for _ in outputs]
        distinct = self.chance(0.12) and not any(output.rough for output in outputs)
        items = ", ".join(f"{output.sql} AS {name}" for output, name in zip(outputs, names))
        sql = f"SELECT {'DISTINCT ' if distinct else ''}{items} FROM {source}{clauses}"
        result = [Value(name, output.kind, output.rough) for output, name in zip(outputs, names)]
        return Query(sql, result, rows), names if distinct else order

    def union(self, depth, named):
        kinds = [self.rng.choice(KINDS) for _ in range(self.rng.randint(1, 3))]
        whole, _ = self.select(depth, kinds, named)
        for _ in range(self.rng.randint(1, 2)):
            part, _ = self.select(depth, kinds, named)
            whole.sql += f" UNION {'ALL ' if self.chance(0.8) else ''}{part.sql}"
            whole.most_rows += part.most_rows
        return whole

    def sort(self, query, tie_order, outermost):
        """Ties are broken in SQL, unless we are outermost and so can be held to our own order."""
        exact = [column.sql for column in query.columns if not column.rough]
        self.rng.shuffle(exact)
        limited = self.chance(0.5)
        if outermost and tie_order is not None:
            exact = exact[:self.rng.randint(0, 2)]
        elif len(exact) < len(query.columns):
            return
        keys = [key + self.rng.choice(["", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST"])
                for key in exact]
        limit = f" LIMIT {self.rng.choice([0, 1, 3, 10, 50])}" if limited else ""
        if self.chance(0.2):
            limit += f" OFFSET {self.rng.randint(1, 4)}"
        query.ordered_sql = query.sql + order_by(keys + (tie_order or [])) + limit
        query.sql += order_by(keys) + limit

    def query(self, depth=2, outermost=False):
        named = []
        while depth > 0 and self.chance(0.12):
            named.append((self.name("w"), self.query(depth - 1)))
        if self.chance(0.1):
            query, order = self.union(depth - 1, named), None
        else:
            query, order = self.select(depth, named=named)
        if named:
            definitions = ", ".join(f"{name} AS ({inner.sql})" for name, inner in named)
            query.sql = f"WITH {definitions} {query.sql}"
        if order is not None:
            query.ordered_sql = query.sql + order_by(order)
        if self.chance(0.35):
            self.sort(query, order, outermost)
        return query


def order_by(keys):
    return " ORDER BY " + ", ".join(keys) if keys else ""
