# libFuzzer on our own parsers: `make fuzz` for all, or `make fuzz-formula` for one.

FUZZ_SECONDS ?= 600
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(LIBRARY)
	$(call step,LINK $@)$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

# No parser reaches the vector kernels, and clang takes very long to instrument them.
fuzzers:
	@scripts/dependencies.sh --install build formats fuzz
	@$(MAKE) $(SUBMAKE) CC=clang CUDA=0 BUILD=$(FUZZ_BUILD) CFLAGS='-O1 -g1' SIMD_FLAGS=-fno-sanitize=all \
		SANITIZE=address,undefined,fuzzer-no-link $(FUZZERS:%=$(FUZZ_BUILD)/fuzz_%)

# What a fuzzer learns stays in the build folder, and so does any input that breaks a parser.
$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* \
		$(if $(filter pipeline,$*),pipelines,$(wildcard tests/fuzz/seeds/$*))
