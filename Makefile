# make                 build $(BUILD)/bin/rankfold and the bundled jobs
# make setup           install the packages that the build and the tests need (Debian, Ubuntu)
# make demo            run a job under mpirun
# make test            also: lint, test-sanitize, test-slurm, test-sql, fuzz, bench
# make install         with PREFIX and DESTDIR; also uninstall, dist, clean

BUILD ?= build
MPICC ?= mpicc
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config

AFTER_SETUP := $(filter-out setup,$(MAKECMDGOALS))

ifneq ($(filter setup,$(MAKECMDGOALS)),)

# The other goals go to a new make, since this one started before the libraries were there.
.PHONY: $(MAKECMDGOALS)
setup:
	@src/packaging/setup
	$(if $(AFTER_SETUP),+@$(MAKE) --no-print-directory $(AFTER_SETUP))
$(AFTER_SETUP): setup
	@:

else

include src/packaging/libraries.mk

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral -Wno-psabi \
    $(if $(WERROR),-Werror)
C_ONLY := -std=c23 -D_GNU_SOURCE -Wstrict-prototypes -Wmissing-prototypes -Wvla
COMMON := $(WARNINGS) -ffp-contract=off -fvisibility=hidden -MMD -MP -Iinclude
INCLUDES := -Isrc $(LIBRARY_INCLUDES)

SOURCES := $(sort $(shell find src -name '*.c' -o -name '*.cpp'))
OBJECTS := $(SOURCES:%=$(BUILD)/obj/%.o)
PROGRAM := $(BUILD)/bin/rankfold
CORE := $(BUILD)/obj/core.a

JOB_NAMES := $(filter-out common,$(basename $(notdir $(wildcard jobs/*))))
JOBS := $(JOB_NAMES:%=$(BUILD)/lib/rankfold/%.so)
JOB_COMMON := $(BUILD)/obj/jobs/common.a
job_sources = $(wildcard jobs/$(1).c jobs/$(1)/*.c)
job_objects = $(patsubst %,$(BUILD)/obj/%.o,$(call job_sources,$(1)))
job_flags = $(shell sed -n 's|^// rankfold:||p' $(call job_sources,$(1)) </dev/null)

# A recipe that starts with $(call step,VERB) prints one short line; V=1 prints the command too.
step = $(if $(V),,@)mkdir -p $(@D) && echo '  $(1) $(if $(2),$(2),$@)' &&

.PHONY: all demo clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

all: $(PROGRAM) $(JOBS) $(BUILD)/include/rankfold.h

$(PROGRAM): $(OBJECTS)
	$(call step,link) $(MPICC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ $(LIBS)

$(CORE): $(OBJECTS)
	$(call step,pack) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/src/%.c.o: src/%.c | $(LIBRARIES_FOUND)
	$(call step,cc,$<) $(MPICC) $(C_ONLY) $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/src/%.cpp.o: src/%.cpp | $(LIBRARIES_FOUND)
	$(call step,c++,$<) $(CXX) -std=c++23 $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

# The program starts its ranks with the mpirun of the MPI that it was built with.
$(BUILD)/obj/src/launch/library.c.o: INCLUDES += -DMPI_BIN='"$(MPI_BIN)"'

# Jobs see the public header and nothing of src/.
$(BUILD)/obj/jobs/%.c.o: jobs/%.c | $(LIBRARIES_FOUND)
	$(call step,cc,$<) $(CC) $(C_ONLY) $(COMMON) -fPIC $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(JOB_COMMON): $(call job_objects,common)
	$(call step,pack) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/lib/rankfold/%.so: $$(call job_objects,$$*) $(JOB_COMMON)
	$(call step,link) $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(call job_flags,$*) -lm

$(BUILD)/include/rankfold.h: include/rankfold.h
	@install -D -m 644 $< $@

demo: export OMPI_ALLOW_RUN_AS_ROOT = 1
demo: export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1
demo: all
	$(MPI_BIN)/mpirun --oversubscribe -np 2 $(PROGRAM) run stats --by origin --of arr_delay \
	    tests/data/flights.csv -o $(BUILD)/delay.h5 --overwrite
	$(PROGRAM) show $(BUILD)/delay.h5

clean:
	rm -rf $(BUILD)

include src/packaging/install.mk
include $(wildcard tests/*.mk tests/*/*.mk bench/*.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/tests $(BUILD)/fuzz -name '*.d' 2>/dev/null)

endif
