# Compiling and linking: the binary, and the C test programs.

PACKAGES := libtiff-4 libpng inih libdeflate libisal zlib libzstd expat
WARNINGS := -Wall -Wextra -Wshadow $(if $(filter 1,$(WERROR)),-Werror)
# Equal bytes on every device need each operation rounded as written. These follow CFLAGS, to win.
EXACT := -fno-fast-math -ffp-contract=off -fno-math-errno
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
DEFINES := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGI_VERSION='"$(VERSION)"' -DGI_WITH_CUDA=$(CUDA)
DIALECT := -std=c11 -pthread $(DEFINES) $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
COMPILE := $(CC) $(DIALECT) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZERS) $(EXACT)
LINK := $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) $(EXACT)
LIBS := $(shell pkg-config --libs $(PACKAGES) $(LINKED_PACKAGES) 2>/dev/null) -lm -pthread

# Each *_simd.c is compiled once for each vector level.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
SIMD_LEVELS := base $(if $(filter x86_64,$(MACHINE)),avx2 avx512)
SIMD_FLAGS_avx2 := -mavx2 -mfma -mf16c
SIMD_FLAGS_avx512 := $(SIMD_FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl

SIMD_SOURCES := $(sort $(shell find kernels -name '*_simd.c'))
C_SOURCES := $(filter-out $(SIMD_SOURCES) $(LEFT_OUT_SOURCES),$(sort $(shell find core kernels -name '*.c')))
CUDA_SOURCES := $(sort $(shell find core kernels -name '*.cu'))
OBJECTS := $(C_SOURCES:%.c=$(BUILD)/obj/%.o) \
	$(foreach level,$(SIMD_LEVELS),$(SIMD_SOURCES:%.c=$(BUILD)/obj/%.$(level).o))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard cli/*.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/c/support/*.c))
TEST_PROGRAMS := $(patsubst tests/c/%.c,$(BUILD)/tests/%,$(wildcard tests/c/test_*.c))
RIG_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/rig/*.c))
RIGGED_CALLS := gi_gpu_start gi_gpu_describe gi_gpu_pin gi_gpu_unpin gi_gpu_queue \
	pread64 pwrite64 rename realpath fsync calloc reallocarray mmap64
RIG_FLAGS := $(RIGGED_CALLS:%=-Wl,--wrap=%)
LIBRARY := $(BUILD)/libgpuimg.a

ifeq ($(CUDA),1)
ifeq ($(shell command -v $(or $(NVCC),nvcc)),)
$(error CUDA=1 needs nvcc: put it on PATH, or give NVCC=/path/to/nvcc)
endif
# One for each family, as machine code also runs on later minor versions: sm_80 on sm_86 and sm_89.
CUDA_ARCHS ?= $(filter $(subst compute_,,$(shell $(NVCC) --list-gpu-arch)),75 80 90 100 120)
CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
# Any other GPU compiles the PTX on first use. That of the oldest architecture suits them all.
PTX_ARCH := compute_$(firstword $(CUDA_ARCHS))
COMPILE_CUDA := $(NVCC) -std=c++17 -O2 -fmad=false -lineinfo $(DEFINES) -Xfatbin -compress-all \
	-Xcompiler -Wall,-Wextra,-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off \
	$(if $(filter 1,$(WERROR)),-Werror all-warnings -Xcompiler -Werror) $(NVCCFLAGS) \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=$(PTX_ARCH),code=$(PTX_ARCH)
OBJECTS := $(CUDA_SOURCES:%.cu=$(BUILD)/obj/%.cu.o) $(OBJECTS)
LIBS += -L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib -lcudart_static -ldl -lrt
FLAVOUR := with CUDA ($(addprefix sm_,$(CUDA_ARCHS)) and PTX)
else
FLAVOUR := CPU only ($(if $(NVCC),CUDA=0,nvcc was not found))
endif

FLAVOUR := $(FLAVOUR)$(if $(WITHOUT),; without $(WITHOUT))

# $(call step,LABEL) starts a recipe line that prints a short label, or with V=1 the command.
step = @mkdir -p $(@D)$(newline)$(if $(filter 1,$(V)),,@echo '  $(1)'; )
define newline


endef

.PHONY: all test-programs FORCE
all: $(BUILD)/gpuimg
	@echo "$< is ready: $(FLAVOUR)"

test-programs: $(BUILD)/gpuimg $(BUILD)/gpuimg-rigged $(TEST_PROGRAMS)

$(BUILD)/gpuimg: $(CLI_OBJECTS) $(LIBRARY)
	$(call step,LINK $@)$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/gpuimg-rigged: $(CLI_OBJECTS) $(RIG_OBJECTS) $(LIBRARY)
	$(call step,LINK $@)$(LINK) $(RIG_FLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tests/%: $(BUILD)/obj/tests/c/%.o $(TEST_SUPPORT) $(LIBRARY)
	$(call step,LINK $@)$(LINK) -o $@ $^ -lcmocka $(LIBS)

$(LIBRARY): $(OBJECTS) $(BUILD)/flags/link
	@$(RM) $@
	$(call step,AR   $@)$(AR) rcs $@ $(OBJECTS)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags/c
	$(call step,CC   $<)$(COMPILE) $(call source_flags,$<) -MMD -MP -c -o $@ $<

$(OPTIONAL_FORMATS:%=$(BUILD)/obj/core/formats/%/format.o): $(BUILD)/flags/formats

define SIMD_RULE
$$(BUILD)/obj/%.$(1).o: %.c $$(BUILD)/flags/c
	$$(call step,CC   $$< ($(1)))$$(COMPILE) $$(SIMD_FLAGS) $$(SIMD_FLAGS_$(1)) -DGI_SIMD_SUFFIX=$(1) -MMD -MP -c -o $$@ $$<
endef

# SIMD_BASE_ONLY=1 compiles the base level alone. The others are copies with their symbols renamed.
define SIMD_COPY_RULE
$$(BUILD)/obj/%.$(1).o: $$(BUILD)/obj/%.base.o
	@objcopy $$$$(nm -g --defined-only $$< | sed -nE 's/.* (\w+)_base$$$$/--redefine-sym \1_base=\1_$(1)/p') $$< $$@
endef
SIMD_COPIES := $(if $(filter 1,$(SIMD_BASE_ONLY)),$(filter-out base,$(SIMD_LEVELS)))
$(foreach level,$(SIMD_LEVELS),$(eval $(call $(if $(filter $(level),$(SIMD_COPIES)),SIMD_COPY_RULE,SIMD_RULE),$(level))))

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/flags/cuda
	$(call step,NVCC $<)$(COMPILE_CUDA) -MMD -MP -c -o $@ $<

# These files hold the command lines, and are rewritten only when those change.
$(BUILD)/flags/c: export LINE := $(COMPILE) $(SIMD_FLAGS) $(SIMD_FLAGS_avx512)$(SIMD_COPIES)
$(BUILD)/flags/cuda: export LINE := $(COMPILE_CUDA)
$(BUILD)/flags/link: export LINE := $(LINK) $(LIBS) $(OBJECTS) $(CLI_OBJECTS)
$(BUILD)/flags/formats: export LINE := $(WITHOUT)
$(addprefix $(BUILD)/flags/,c cuda link formats): FORCE | check-dependencies
	@mkdir -p $(@D)
	@echo "$$LINE" | cmp -s - $@ || echo "$$LINE" >$@

.PHONY: check-dependencies
check-dependencies:
	@CC='$(CC)' scripts/dependencies.sh build

.SECONDARY: $(TEST_SUPPORT) $(TEST_PROGRAMS:$(BUILD)/tests/%=$(BUILD)/obj/tests/c/%.o) $(LIBRARY)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
