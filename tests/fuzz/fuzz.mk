# `make fuzz` runs each tests/fuzz/fuzz_NAME.c under libFuzzer, ASan and UBSan.
#   FUZZ=NAME picks some; FUZZ_SECONDS is the time for each; FUZZ_OPTIONS goes to libFuzzer.
# A target may have seeds in tests/fuzz/NAME/ and a dictionary, tests/fuzz/NAME.dict. It is linked
# with all of src/, and with any sources on its line `// fuzz-sources: jobs/sql/parse.c ...`.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr \
    -fno-sanitize-recover=all

fuzz_sources = $(wildcard $(shell sed -n 's|^// fuzz-sources:||p' tests/fuzz/fuzz_$(1).c))
fuzz_objects = $(patsubst %,$(BUILD)/obj/%.o,$(call fuzz_sources,$(1)))

.PHONY: fuzz fuzz-build
fuzz-build:
	OMPI_CC=clang-22 MPICH_CC=clang-22 $(MAKE) BUILD=$(FUZZ_BUILD) CC=clang-22 CXX=clang++-22 \
	    CFLAGS='$(FUZZ_FLAGS)' CXXFLAGS='$(FUZZ_FLAGS)' $(FUZZ:%=$(FUZZ_BUILD)/fuzzers/%)

fuzz: fuzz-build $(FUZZ:%=run-fuzzer-%)

run-fuzzer-%: fuzz-build
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
	    $(FUZZ_OPTIONS) $(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/$*/)

$(BUILD)/fuzzers/%: tests/fuzz/fuzz_%.c $$(call fuzz_objects,$$*) $(CORE)
	@mkdir -p $(@D)
	$(MPICC) $(C_ONLY) $(COMMON) -Wno-conversion $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
	    -fsanitize=fuzzer -o $@ $(filter %.c %.o,$^) $(CORE) $(LIBS)
