# `make install`, `make uninstall`, and the Debian package of the same files.

PREFIX ?= /usr/local
ZSH_FOLDER ?= share/zsh/site-functions

# $(call placed,FOLDER,FILES) pairs each of the files with its place below the prefix.
placed = $(foreach file,$(2),$(file):$(1)/$(file))
SHELL_HELP := packaging/gpuimg.1:share/man/man1/gpuimg.1 \
	packaging/gpuimg.bash:share/bash-completion/completions/gpuimg \
	packaging/_gpuimg:$(ZSH_FOLDER)/_gpuimg
# The pipelines find their sample data beside their own folder.
INSTALLED = $(SHELL_HELP) $(call placed,share/doc/gpuimg,README.md $(shell find docs -type f ! -path '*/.*')) \
	$(call placed,share/gpuimg,$(shell find pipelines testdata -type f ! -name '*.py*' ! -path '*/.*'))

# $(call install_pairs,ROOT,PAIRS)
install_pairs = for pair in $(2); do install -D -m 644 "$${pair%:*}" "$(1)/$${pair\#*:}" || exit; done

# The CUDA runtime is linked into the binary, so a package must carry its licence.
copy_cuda_licence = $(if $(filter 1,$(CUDA)),scripts/copy_licences.sh $(1) $(firstword \
	$(wildcard $(CUDA_HOME)/lib64/libcudart_static.a $(CUDA_HOME)/lib/libcudart_static.a) libcudart_static.a),:)

.PHONY: install uninstall deb
install: $(BUILD)/gpuimg
	@install -D $< "$(DESTDIR)$(PREFIX)/bin/gpuimg"
	@$(call install_pairs,$(DESTDIR)$(PREFIX),$(INSTALLED))
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/gpuimg: $(FLAVOUR)"

# Whatever a user has put among our files stays, and so do its folders.
uninstall:
	@for pair in :bin/gpuimg $(INSTALLED); do $(RM) "$(DESTDIR)$(PREFIX)/$${pair#*:}" || exit; done
	@for folder in "$(DESTDIR)$(PREFIX)/share/gpuimg" "$(DESTDIR)$(PREFIX)/share/doc/gpuimg"; do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete || exit; done
	@echo "Removed gpuimg from $(DESTDIR)$(PREFIX)"

deb: $(BUILD)/gpuimg
	@scripts/dependencies.sh deb
	@$(RM) -r $(BUILD)/deb
	@$(MAKE) --silent install DESTDIR=$(BUILD)/deb PREFIX=/usr ZSH_FOLDER=share/zsh/vendor-completions >/dev/null
	@$(call copy_cuda_licence,$(BUILD)/deb/usr/share/doc/gpuimg/licences)
	@package=$$(scripts/pack_deb.sh $(BUILD)/deb $(VERSION) $(LOADED_LIBRARIES)) && echo "$$package is ready: $(FLAVOUR)"
