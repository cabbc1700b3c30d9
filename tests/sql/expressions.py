"""Random typed SQL expressions that neither fail nor make NaN, so that DuckDB can judge them.

The kinds are int, decimal, real, text, time, date and bool.
"""

import random
from dataclasses import dataclass

KINDS = ["int", "int", "real", "text", "text", "time", "bool", "date", "decimal"]
WORDS = ["a", "b", "ab", "Ab", "abc", "ba", "é", "héllo", "ÉCOLE", "日本", "a b", "a,b", "it's",
         "50%", "a_b", "x" * 9, "x" * 8, "a rather long text, past 32 bytes", 'say "hi"']
PATTERNS = ["a%", "%b", "%b%", "_", "__", "a_", "%a%b%", "h_llo", "%", "", "ab", "%\\%", "_%_",
            "é%"]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"]
PARTS = UNITS + ["dayofweek", "isodow", "dayofyear"]

# In a form, {kind} is an expression of that kind, {same} and {any} are of one random kind, and
# {name} for the other names of Expressions.fill is a literal.
FORMS = {
    "int": [
        "({int} + {int})", "({int} - {int})", "({int} % 50 * {small})", "({int} // {int})",
        "({int} % {int})", "(- {int})", "abs({int})", "CAST(sign({real}) AS BIGINT)",
        "round({int}, {small})", "CAST({real} % 1000 AS BIGINT)", "CAST({decimal} AS BIGINT)",
        "{bool}::BIGINT", "length({text})", "strlen({text})", "strpos({text}, {text})",
        "{part}({time})", "extract({part} FROM {date})", "date_part('{part}', {time})",
        "({date} - {date})", "date_diff('{unit}', {time}, {time})",
        "CAST(CAST({int} AS VARCHAR) AS BIGINT)", "TRY_CAST({text} AS BIGINT)",
        "TRY_CAST({int} * 9 AS TINYINT)::BIGINT", "({int} + {small} * {small} - {int})",
    ],
    "decimal": [
        "({int} % 100 * {fraction})", "({decimal} + {decimal})", "({decimal} - {int} % 100)",
        # DuckDB takes round(7.0, -1) for 0, so only wide decimals are rounded to tens.
        "round({int} % 100 * {fraction}, {small})",
        "round({decimal}, 1)", "(- {decimal})", "floor({decimal})", "ceil({decimal})",
        "abs({decimal})", "round({decimal})", "({decimal} % {fraction})",
        "CAST({real} % 1000 AS DECIMAL(12, 1))", "CAST({decimal} AS DECIMAL(12, 1))",
    ],
    "real": [
        "({real} + {real})", "({real} - {int})", "({real} * {decimal})", "(- {real})",
        "({int} / nullif({int}, 0))", "({real} / nullif({real}, 0))", "({real} // {real})",
        "({real} % nullif({real}, 0))", "round({real})", "round({real}, {small})", "floor({real})",
        "ceil({int})", "trunc({real})", "abs({real})", "sqrt(abs({real}))", "({real} % 9) ** 2",
        "CAST({decimal} AS DOUBLE)", "CAST(CAST({real} AS VARCHAR) AS DOUBLE)", "epoch({time})",
    ],
    "text": [
        "({text} || {text})", "({text} || {int})", "concat({text}, {date}, {bool})",
        "upper({text})", "lower({text})", "substring({text}, {small}, {small})",
        "substr({text}, {small})", "left({text}, {small})", "right({text}, {small})",
        "replace({text}, {text}, {word})", "trim(' ' || {text})", "ltrim({text}, 'aé')",
        "rtrim({text}, {text})", "split_part({text}, {word}, {small})",
        "lpad({text}, {small}, 'xé')", "rpad({text}, 7, '.')", "CAST({time} AS VARCHAR)",
        "CAST(({real} + 0e0) AS VARCHAR)", "CAST({int} % 100 * 0.25 AS VARCHAR)",
        "strftime({time}, '%Y/%m/%d %H %j %a %B')",
    ],
    "time": [
        "date_trunc('{unit}', {time})", "({time} + INTERVAL ({small}) {unit})",
        "({time} - INTERVAL '14 {unit}s')", "({date} + INTERVAL 1 MONTH)", "{date}::TIMESTAMP",
        "CAST(CAST({time} AS VARCHAR) AS TIMESTAMP)",
    ],
    "date": [
        "CAST({time} AS DATE)", "({date} + {small})", "({date} - CAST({int} % 400 AS INTEGER))",
        "make_date(2000 + {int} % 50, 1 + abs({int}) % 12, 28)", "last_day({time})",
    ],
    "bool": [
        "({same} {comparison} {same})", "({same} {comparison} {same})",
        "({int} {comparison} {real})",
        "({decimal} {comparison} {decimal})", "({int} {comparison} {decimal})",
        "({time} {comparison} '2020-03-01')", "({date} {comparison} {time})",
        "({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})",
        "({bool} OR {bool} AND NOT {bool})", "({any} IS {not}NULL)", "({bool} IS {not}TRUE)",
        "({bool} IS {not}FALSE)", "({same} IS {not}DISTINCT FROM {same})",
        "({same} {not}BETWEEN {same} AND {same})", "({same} {not}IN ({same}, {same}))",
        "({int} {not}IN ({small}, {small}, 3, 5, 8, {int}))", "({real} IN (0, 1, 2.5, -1.25, 3))",
        "({text} {not}IN ({word}, {word}, {word}, {word}, {word}))",
        "({text} {not}LIKE {pattern})", "({text} ILIKE {pattern})", "({text} LIKE {text})",
        "({text} LIKE {pattern} ESCAPE '\\')", "contains({text}, {text})",
        "starts_with({text}, {word})", "ends_with({text}, {text})",
    ],
}
CHOICES = [
    "CASE WHEN {bool} THEN {kind} END", "CASE WHEN {bool} THEN {kind} ELSE {kind} END",
    "CASE WHEN {bool} THEN {kind} WHEN {bool} THEN NULL ELSE {kind} END",
    "CASE {same} WHEN {same} THEN {kind} WHEN {same} THEN {kind} END",
    "coalesce({kind}, {kind})", "coalesce({kind}, NULL, {kind})", "nullif({kind}, {kind})",
    "greatest({kind}, {kind})", "least({kind}, {kind}, {kind})", "if({bool}, {kind}, {kind})",
]
TYPE_NAMES = {"int": "BIGINT", "decimal": "DECIMAL(9, 2)", "real": "DOUBLE", "text": "VARCHAR",
              "time": "TIMESTAMP", "date": "DATE", "bool": "BOOLEAN"}


@dataclass
class Value:
    """Some SQL. A rough one has rounding errors, so that nothing may be decided by it."""

    sql: str
    kind: str
    rough: bool = False


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


class Expressions:
    def __init__(self, rng: random.Random, columns):
        self.rng = rng
        self.columns = [column for column in columns if not column.rough]

    def literal(self, kind):
        rng = self.rng
        if rng.random() < 0.04:
            return f"CAST(NULL AS {TYPE_NAMES[kind]})"
        day = f"{rng.choice([1969, 2019, 2020])}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        return {
            "int": f"({rng.randint(-3, 9)})::BIGINT",
            "decimal": rng.choice(["0.1", "0.25", "2.5", "(-1.5)", "0.30", "7.0"]),
            "real": f"({rng.randint(-20, 20) / 4}e0)",
            "text": quoted(rng.choice(WORDS + ["", "12", " 7.5"])),
            "time": f"TIMESTAMP '{day} 12:30:00.25'",
            "date": f"DATE '{day}'",
            "bool": rng.choice(["TRUE", "FALSE"]),
        }[kind]

    def fill(self, slot, kinds, depth):
        rng = self.rng
        literals = {
            "small": [f"({n})" for n in range(-3, 5)], "fraction": ["0.1", "0.05", "1.5"],
            "word": [quoted(word) for word in WORDS], "pattern": [quoted(p) for p in PATTERNS],
            "unit": UNITS, "part": PARTS, "not": ["", "NOT "],
            "comparison": ["=", "<>", "<", "<=", ">", ">="],
        }
        if slot in literals:
            return rng.choice(literals[slot])
        return self.of(kinds.get(slot, slot), depth - 1)

    def of(self, kind, depth=2):
        rng = self.rng
        columns = [column.sql for column in self.columns if column.kind == kind]
        if depth <= (0 if columns else -1) or (columns and rng.random() < 0.25):
            return rng.choice(columns) if columns and rng.random() < 0.85 else self.literal(kind)
        form = rng.choice(CHOICES if rng.random() < 0.15 else FORMS[kind])
        other = rng.choice(KINDS)
        kinds = {"kind": kind, "same": other, "any": other}
        first, *rest = form.split("{")
        for piece in rest:
            slot, text = piece.split("}")
            first += self.fill(slot, kinds, depth) + text
        return first if first.endswith(")") else f"({first})"

    def key(self, kind):
        """Mostly a plain column, so that joins find matches."""
        columns = [column.sql for column in self.columns if column.kind == kind]
        return self.rng.choice(columns) if columns and self.rng.random() < 0.8 else self.of(kind, 1)

    def value(self, kind=None, depth=2):
        kind = kind or self.rng.choice(KINDS)
        return Value(self.of(kind, depth), kind)

    def rough(self):
        """The library functions, whose last digit may differ."""
        x = self.of("real", 1)
        return Value(self.rng.choice([
            f"ln(abs({x}) + 1)", f"exp({x} % 9)", f"sin({x} % 9)", f"atan2({x}, 2)", f"cbrt({x})",
            f"log(2, abs({x}) + 1)", f"pow(abs({x}), 0.3)", f"degrees(acos({x} % 1))",
            f"CASE WHEN {x} > 0 THEN log10({x}) END",
        ]), "real", rough=True)
