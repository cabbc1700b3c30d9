# make bench [BENCH_ARGS='--scale 0.1 main']: see docs/performance.md.
BENCH_DIR ?= $(BUILD)/bench/data
BENCH_PYTHON ?= $(BUILD)/bench/peers/bin/python
BENCH_PEERS := python=3.12 python-duckdb polars pandas pyarrow h5py scikit-learn dask pyspark openjdk=17
BENCH_PLUGINS := $(patsubst bench/plugins/%.c,$(BUILD)/bench/%.so,$(wildcard bench/plugins/*.c))

.PHONY: bench bench-tools
bench: all bench-tools $(BENCH_PYTHON)
	$(BENCH_PYTHON) -m bench --build $(BUILD) --data $(BENCH_DIR) $(BENCH_ARGS)

bench-tools: $(BUILD)/bench/generate $(BUILD)/bench/empty_mpi $(BENCH_PLUGINS)

$(BUILD)/bench/peers/bin/python:
	$(call conda_environment,$(BENCH_PEERS))

$(BUILD)/bench/generate: $(wildcard bench/generate/*)
	@mkdir -p $(@D)
	$(CC) $(C_ONLY) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm

$(BUILD)/bench/empty_mpi: bench/empty_mpi.c
	@mkdir -p $(@D)
	$(MPICC) $(C_ONLY) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

$(BUILD)/bench/%.so: bench/plugins/%.c include/rankfold.h
	@mkdir -p $(@D)
	$(CC) $(C_ONLY) $(WARNINGS) -Iinclude -O2 -fPIC -shared -o $@ $<
