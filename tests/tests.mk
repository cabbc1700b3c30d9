UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/tests/%: tests/unit/%.c $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(C_ONLY) $(COMMON) -Wno-conversion $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(CORE) \
	    $(LIBS) $(shell pkg-config --libs check)

.PHONY: test test-unit test-e2e
test: test-unit test-e2e

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do $$program; done

test-e2e: all
	BUILD=$(BUILD) tests/e2e/run
