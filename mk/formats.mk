# The formats that a build can leave out: `make WITHOUT="hdf5 zarr"`. By default it leaves out those
# whose packages are missing. Each has a core/formats/NAME/format.mk, which may set:
#
#   NAME_LINKED    pkg-config packages to link
#   NAME_LOADED    pkg-config packages to load on first use; each gives a macro GI_SONAME_package
#   NAME_SOURCES   sources outside its folder that need those packages
#
# Of a format that is left out, only format.c is compiled, with GI_LEFT_OUT defined.

OPTIONAL_FORMATS := $(patsubst core/formats/%/format.mk,%,$(wildcard core/formats/*/format.mk))
include $(OPTIONAL_FORMATS:%=core/formats/%/format.mk)

# $(call of_formats,FORMATS,LINKED)
of_formats = $(sort $(foreach format,$(1),$($(format)_$(2))))
format_sources = $(sort $(wildcard $(1:%=core/formats/%/*.c)) $(call of_formats,$(1),SOURCES))

ifeq ($(origin WITHOUT),undefined)
WITHOUT := $(strip $(foreach format,$(OPTIONAL_FORMATS),\
	$(shell pkg-config $($(format)_LINKED) $($(format)_LOADED) zlib 2>/dev/null || echo $(format))))
endif
$(if $(filter-out $(OPTIONAL_FORMATS),$(WITHOUT)),$(error WITHOUT takes only: $(OPTIONAL_FORMATS)))

BUILT_FORMATS := $(filter-out $(WITHOUT),$(OPTIONAL_FORMATS))
LINKED_PACKAGES := $(call of_formats,$(BUILT_FORMATS),LINKED)
LOADED_PACKAGES := $(call of_formats,$(BUILT_FORMATS),LOADED)
BUILT_FORMAT_SOURCES := $(call format_sources,$(BUILT_FORMATS))
STUB_SOURCES := $(WITHOUT:%=core/formats/%/format.c)
LEFT_OUT_SOURCES := $(filter-out $(BUILT_FORMAT_SOURCES) $(STUB_SOURCES),$(call format_sources,$(WITHOUT)))

LOADED_LIBRARIES = $(foreach package,$(LOADED_PACKAGES),$(shell CC='$(CC)' scripts/find_library.sh $(package)))
FORMAT_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LINKED_PACKAGES) $(LOADED_PACKAGES) zlib)) \
	$(join $(LOADED_PACKAGES:%=-DGI_SONAME_%),$(patsubst %,='"%"',$(notdir $(LOADED_LIBRARIES))))

# $(call source_flags,FILE) gives the flags that only some sources get.
source_flags = $(if $(filter $(1),$(STUB_SOURCES)),-DGI_LEFT_OUT,$(if $(filter $(BUILT_FORMAT_SOURCES) tests/fuzz/%,$(1)),$(FORMAT_FLAGS)))
