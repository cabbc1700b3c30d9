# Finds the libraries, and names any that is missing.

has_package = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo $(1))
ifndef HDF5_PACKAGE
HDF5_PACKAGE := $(or $(call has_package,hdf5-openmpi),hdf5)
endif

# One with no .pc file is left to CPPFLAGS and LDFLAGS.
PACKAGES := $(HDF5_PACKAGE) simdjson libxxhash libutf8proc libisal libarchive
package_flags = $(foreach name,$(PACKAGES),$(shell $(PKG_CONFIG) $(1) $(name) 2>/dev/null))
package_libs = $(or $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null),-l$(patsubst lib%,%,$(1)))

MPI_BIN := $(patsubst %/,%,$(dir $(shell command -v $(firstword $(MPICC)))))
LIBRARY_INCLUDES := $(patsubst -I%,-isystem %,$(call package_flags,--cflags))
PACKAGE_LIBS := $(foreach name,$(PACKAGES),$(call package_libs,$(name)))

# Conda and Spack put GNU libiconv's header ahead of the C library's.
ICONV = $(shell $(MPICC) $(LIBRARY_INCLUDES) $(CPPFLAGS) -include iconv.h -dM -E -x c /dev/null | \
    grep -q _LIBICONV_VERSION && echo -liconv)
LIBS = $(PACKAGE_LIBS) $(ICONV) -lcsv -lstdc++ -lm -ldl -pthread

LIBRARIES_FOUND := $(BUILD)/obj/libraries-found

$(LIBRARIES_FOUND):
	@src/packaging/check-libraries '$(MPICC)' '$(CC)' '$(CXX)' $(LIBRARY_INCLUDES) $(CPPFLAGS) \
	    $(CFLAGS)
	@mkdir -p $(@D) && touch $@
