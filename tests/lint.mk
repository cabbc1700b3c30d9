# make lint; or for some files only, make lint FILES='src/cli/main.c tests/e2e/run'

FILES ?= $(shell find src include jobs tests slurm bench .ci -type f ! -path 'tests/data/*' \
    ! -name '*.pyc' 2>/dev/null)
LINTED := $(wildcard $(FILES))
starting_with = $(shell awk 'FNR == 1 && /^\#!.*$(1)/ { print FILENAME } { nextfile }' $(LINTED) </dev/null)

LINTED_C = $(filter %.c %.h %.cpp,$(LINTED))
LINTED_SHELL = $(sort $(filter %.sh %.bash,$(LINTED)) $(call starting_with,sh$$))
LINTED_PYTHON = $(sort $(filter %.py,$(LINTED)) $(call starting_with,python))
TYPED_PYTHON = $(filter-out tests/%,$(LINTED_PYTHON))
TIDIED := $(addprefix tidy/,$(filter src/%.c jobs/%.c,$(LINTED)))

.PHONY: lint lint-format lint-shell lint-python lint-layers $(TIDIED)

lint: lint-format lint-shell lint-python lint-layers $(TIDIED)

lint-format:
	@$(if $(LINTED_C),clang-format-22 --dry-run --Werror $(LINTED_C))

lint-shell:
	@$(if $(LINTED_SHELL),shellcheck --shell=bash $(LINTED_SHELL))

lint-python:
	@$(if $(LINTED_PYTHON),flake8 $(LINTED_PYTHON))
	@$(if $(TYPED_PYTHON),mypy --cache-dir=$(BUILD)/mypy --disallow-untyped-defs \
	    --ignore-missing-imports --no-error-summary --scripts-are-modules $(TYPED_PYTHON))

# A folder of src/ includes only itself and those after it.
LAYERS := cli launch run plugin input output reduce comm store base

lint-layers:
	@above=none; for layer in $(LAYERS); do \
	    ! grep -rsnE "^#include \"($$above)/" src/$$layer | grep . || \
	        { echo "src/$$layer includes a layer above it"; exit 1; }; \
	    above="$$above|$$layer"; done

# At its default depth, the analyzer alone would take a third of CI's time.
ANALYZER_DEPTH := -Xclang -analyzer-config -Xclang max-nodes=30000

$(TIDIED): tidy/%:
	@report=$$(clang-tidy-22 --quiet $* -- -std=c23 -D_GNU_SOURCE -Iinclude $(INCLUDES) $(CPPFLAGS) \
	    $(ANALYZER_DEPTH) $(patsubst -I%,-isystem %,$(shell $(MPICC) --showme:compile)) 2>&1) || \
	    { echo "$$report"; exit 1; }
