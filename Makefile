BUILD ?= build
MPICC ?= mpicc
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)

PACKAGES := hdf5-openmpi simdjson libxxhash libutf8proc libisal libarchive
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral
C_ONLY := -std=c17 -D_GNU_SOURCE -Wstrict-prototypes -Wmissing-prototypes -Wvla
COMMON := $(WARNINGS) -ffp-contract=off -fvisibility=hidden -MMD -MP -Iinclude
INCLUDES := -Isrc $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lstdc++ -lm -ldl -pthread

SOURCES := $(shell find src -name '*.c' -o -name '*.cpp')
OBJECTS := $(SOURCES:%=$(BUILD)/obj/%.o)
PROGRAM := $(BUILD)/bin/rankfold
CORE := $(BUILD)/obj/core.a

JOB_NAMES := $(filter-out common,$(basename $(notdir $(wildcard jobs/*))))
JOBS := $(JOB_NAMES:%=$(BUILD)/lib/rankfold/%.so)
JOB_COMMON := $(BUILD)/obj/jobs/common.a
job_sources = $(wildcard jobs/$(1).c jobs/$(1)/*.c)
job_objects = $(patsubst %,$(BUILD)/obj/%.o,$(call job_sources,$(1)))

.PHONY: all clean
.SECONDARY:
.SECONDEXPANSION:

all: $(PROGRAM) $(JOBS) $(BUILD)/include/rankfold.h

$(PROGRAM): $(OBJECTS)
	@mkdir -p $(@D)
	$(MPICC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ $(LIBS)

$(CORE): $(OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/src/%.c.o: src/%.c
	@mkdir -p $(@D)
	$(MPICC) $(C_ONLY) $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/src/%.cpp.o: src/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(COMMON) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

# Jobs see the public header and nothing of src/.
$(BUILD)/obj/jobs/%.c.o: jobs/%.c
	@mkdir -p $(@D)
	$(CC) $(C_ONLY) $(COMMON) -fPIC $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(JOB_COMMON): $(call job_objects,common)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/lib/rankfold/%.so: $$(call job_objects,$$*) $(JOB_COMMON)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(shell sed -n 's|^// rankfold:||p' $(call job_sources,$*)) -lm

$(BUILD)/include/rankfold.h: include/rankfold.h
	install -D -m 644 $< $@

clean:
	rm -rf $(BUILD)

include $(wildcard tests/*.mk tests/*/*.mk bench/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
