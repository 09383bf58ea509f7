# make              build/gpuimg, with CUDA if nvcc is found; installs nothing
# make demo         installs what is missing, builds, and runs a pipeline on each device
# make test         installs what is missing, builds, and runs the tests
# make install      takes PREFIX and DESTDIR; so does make uninstall
#
# Also: dist deb test-gpu test-sanitize test-threads test-large test-slurm test-packages
# test-bundle fuzz lint tidy format manual testdata clean.
# See docs/internals/developing.md.

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

include mk/formats.mk mk/build.mk mk/check.mk mk/fuzz.mk mk/install.mk mk/package.mk

.PHONY: clean
clean:
	$(RM) -r $(BUILD)
