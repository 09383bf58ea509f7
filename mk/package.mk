# Folders that run on a host without the libraries: the release, and the test suite.

DIST := gpuimg-$(VERSION)-linux-$(MACHINE)
TEST_BUNDLE := gpuimg-tests
PORTABLE_TESTS := $(TEST_PROGRAMS:$(BUILD)/tests/%=$(BUILD)/portable/%)
# Unlike a RUNPATH, an old-style RPATH also serves the libraries that our libraries need.
LINK_PORTABLE := $(LINK) -s -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'

$(BUILD)/portable/gpuimg: $(CLI_OBJECTS) $(LIBRARY)
	$(call step,LINK $@)$(LINK_PORTABLE) -o $@ $^ $(LIBS)

$(BUILD)/portable/gpuimg-rigged: $(CLI_OBJECTS) $(RIG_OBJECTS) $(LIBRARY)
	$(call step,LINK $@)$(LINK_PORTABLE) $(RIG_FLAGS) -o $@ $^ $(LIBS)

$(BUILD)/portable/test_%: $(BUILD)/obj/tests/c/test_%.o $(TEST_SUPPORT) $(LIBRARY)
	$(call step,LINK $@)$(LINK_PORTABLE) -o $@ $^ -lcmocka $(LIBS)

# $(call fill,NAME,PATHS) makes $(BUILD)/NAME of the prerequisites, their libraries and PATHS.
define fill
@$(RM) -r $(BUILD)/$(1)
@install -D -t $(BUILD)/$(1)/bin $^
@scripts/bundle_libraries.sh $(BUILD)/$(1) $(LOADED_LIBRARIES)
@$(call copy_cuda_licence,$(BUILD)/$(1)/licences)
@tar -c --exclude=__pycache__ --exclude=.gpuimg $(wildcard README.md docs pipelines testdata $(2)) | tar -x -C $(BUILD)/$(1)
endef

define pack
@tar -czf $(BUILD)/$(1).tar.gz -C $(BUILD) --owner=0 --group=0 $(1)
@echo "$(BUILD)/$(1).tar.gz is ready: $(FLAVOUR)"
endef

.PHONY: dist test-bundle
dist: $(BUILD)/portable/gpuimg
	$(call fill,$(DIST))
	@$(call install_pairs,$(BUILD)/$(DIST),$(SHELL_HELP))
	@$(BUILD)/$(DIST)/bin/gpuimg --version
	$(call pack,$(DIST))

test-bundle: $(BUILD)/portable/gpuimg $(BUILD)/portable/gpuimg-rigged $(PORTABLE_TESTS)
	$(call fill,$(TEST_BUNDLE),tests packaging pyproject.toml scripts/run_tests.sh scripts/generate_manual.py)
	@install scripts/run_test_bundle.sh $(BUILD)/$(TEST_BUNDLE)/run
	$(call pack,$(TEST_BUNDLE))
