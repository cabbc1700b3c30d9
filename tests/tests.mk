UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/tests/%: tests/unit/%.c $(CORE)
	$(call step,cc,$<) $(MPICC) $(C_ONLY) $(COMMON) -Wno-conversion $(INCLUDES) $(CPPFLAGS) $(CFLAGS) \
	    $(LDFLAGS) -o $@ $< $(CORE) $(LIBS) $(call package_libs,check)

.PHONY: test test-unit test-e2e test-sanitize test-slurm $(UNIT_TESTS:%=%.run)

test: test-unit test-e2e

test-unit: $(UNIT_TESTS:%=%.run)

$(UNIT_TESTS:%=%.run): %.run: %
	@$<

# TESTS names some files of tests/e2e, or is "none".
test-e2e: all
	@$(if $(filter none,$(TESTS)),,BUILD=$(BUILD) tests/e2e/run $(TESTS))

# The same tests, with the program, the jobs and the tests' plugins under ASan and UBSan.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

test-sanitize: export RANKFOLD_CFLAGS = -O1 $(SANITIZERS)
test-sanitize: export ASAN_OPTIONS = exitcode=99:allocator_may_return_null=1
test-sanitize: export LSAN_OPTIONS = exitcode=99:suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
test-sanitize: export UBSAN_OPTIONS = exitcode=99:print_stacktrace=1
test-sanitize:
	+@SANITIZED=1 $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g $(SANITIZERS)' test

ifdef SANITIZED
$(PROGRAM): $(BUILD)/obj/tests/mpi_leaks.c.o

$(BUILD)/obj/tests/mpi_leaks.c.o: tests/mpi_leaks.c
	$(call step,cc,$<) $(MPICC) $(C_ONLY) $(COMMON) $(CFLAGS) -c -o $@ $<
endif

test-slurm: all
	@src/packaging/setup slurmctld slurmd slurm-client munge iproute2
	@BUILD=$(BUILD) tests/slurm/cluster tests/e2e/run tests/slurm/test_*.sh

# $(call conda_environment,PACKAGE...) is the recipe for a target FOLDER/bin/python.
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
conda_environment = \
    $(if $(CONDA),,$(error $@ comes from conda-forge: put micromamba, mamba or conda on PATH)) \
    $(CONDA) create -q -y -p $(abspath $(@D)/..) --override-channels -c conda-forge $(1) && touch $@

# A Python with DuckDB, to check answers against.
PEERS ?= build/peers
PEERS_PYTHON := $(PEERS)/bin/python

$(PEERS_PYTHON):
	$(call conda_environment,python-duckdb)
