VERSION := 0.1.0
BUILD ?= build
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
CUDA_ARCHS ?= 90

CFLAGS ?= -O2 -g
PACKAGES := libtiff-4 libpng inih libdeflate libzstd
# Equal bytes on every device need each operation rounded as written.
EXACT := -ffp-contract=off -fno-math-errno
DEFINES := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGI_VERSION='"$(VERSION)"' -DGI_WITH_CUDA=$(CUDA)
ALL_CFLAGS := -std=c11 -Wall -Wextra -Wshadow -pthread $(DEFINES) $(shell pkg-config --cflags $(PACKAGES)) $(CFLAGS) $(EXACT)
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lm -pthread

SIMD_LEVELS := base $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),avx2 avx512)
SIMD_FLAGS_avx2 := -mavx2 -mfma -mf16c
SIMD_FLAGS_avx512 := $(SIMD_FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl

SIMD_SOURCES := $(shell find kernels -name '*_simd.c')
C_SOURCES := $(filter-out $(SIMD_SOURCES),$(shell find core kernels -name '*.c'))
OBJECTS := $(C_SOURCES:%.c=$(BUILD)/obj/%.o) $(foreach level,$(SIMD_LEVELS),$(SIMD_SOURCES:%.c=$(BUILD)/obj/%.$(level).o))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard cli/*.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/c/support/*.c))

ifeq ($(CUDA),1)
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC)))..)
NVCC_FLAGS := -std=c++17 -O2 -fmad=false -lineinfo $(DEFINES) -Xcompiler -Wall,-Wextra,-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch))
OBJECTS += $(patsubst %.cu,$(BUILD)/obj/%.cu.o,$(shell find core kernels -name '*.cu'))
LIBS += -L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt
endif

$(BUILD)/gpuimg: $(CLI_OBJECTS) $(BUILD)/libgpuimg.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libgpuimg.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/c/%.o $(TEST_SUPPORT) $(BUILD)/libgpuimg.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

define SIMD_RULE
$$(BUILD)/obj/%.$(1).o: %.c
	@mkdir -p $$(@D)
	@$$(CC) $$(ALL_CFLAGS) $$(SIMD_FLAGS_$(1)) -DGI_SIMD_SUFFIX=$(1) -MMD -MP -c -o $$@ $$<
endef
$(foreach level,$(SIMD_LEVELS),$(eval $(call SIMD_RULE,$(level))))

$(BUILD)/obj/%.cu.o: %.cu
	@mkdir -p $(@D)
	@$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
