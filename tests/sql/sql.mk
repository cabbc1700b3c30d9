# `make test-sql` compares the sql job with DuckDB: on the examples of docs/sql.md, and on
# SQL_QUERIES generated queries from SQL_SEED.
SQL_QUERIES ?= 400
SQL_SEED ?= 1
SQL_PYTHON ?= build/sql-peers/bin/python

build/sql-peers/bin/python:
	$(call conda_environment,python-duckdb h5py)

.PHONY: test-sql
test-sql: all $(SQL_PYTHON)
	$(SQL_PYTHON) -B tests/sql/compare.py $(PROGRAM) --queries $(SQL_QUERIES) --seed $(SQL_SEED)
