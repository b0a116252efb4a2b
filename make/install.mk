# `make install PREFIX=~/.local` (DESTDIR stages it), `make uninstall`, and `make dist`.

PREFIX ?= /usr/local
TARBALL = gemmbench-$(VERSION).tar.gz

# Each is installed as gemmbench-NAME.
COMMANDS := plot.py compare.py scoreboard.py hunt.py campaign.py ladder.sh sweep-tiles.sh sweep-sizes.sh parallel.sh
SHARED_FILES = $(wildcard *.md docs/*.md docs/*.png docs/*/*.png examples/*.* examples/*/*.* \
	results/*.* scripts/*.py scripts/*/*.py scripts/*.sh scripts/*.sbatch scripts/*.csv)

# make leaves a ~ in PREFIX=~/x to the shell, which does not expand it inside quotes.
install uninstall: export DESTINATION = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(PREFIX:~%=$(HOME)%),$(PREFIX))

.PHONY: install uninstall dist

# share/gemmbench mirrors the source tree, so the scripts find the program in the same place.
# sudo drops the PATH and CUDA_HOME, so a rebuild under it could lose the GPU: take what was built.
install: $(if $(and $(SUDO_USER),$(wildcard $(PROGRAM))),,all)
	install -D $(PROGRAM) "$$DESTINATION/bin/gemmbench"
	@if [ '$(LIBRARIES)$(SUDO_USER)' ] && [ -e $(BUILD)/$(SONAME) ]; then \
		install -D -m 644 $(BUILD)/gemmbench.pc "$$DESTINATION/lib/pkgconfig/gemmbench.pc" && \
		install -m 644 $(BUILD)/$(SONAME) $(BUILD)/libgemmbench.a $(PRELOAD) "$$DESTINATION/lib" && \
		ln -sf $(SONAME) "$$DESTINATION/lib/libgemmbench.so"; \
	fi
	install -D -m 644 include/gemmbench.h "$$DESTINATION/include/gemmbench.h"
	install -D -m 644 docs/gemmbench.1 "$$DESTINATION/share/man/man1/gemmbench.1"
	install -D -m 644 scripts/completion.bash "$$DESTINATION/share/bash-completion/completions/gemmbench"
	@for file in $(SHARED_FILES); do \
		install -D -m 644 $$file "$$DESTINATION/share/gemmbench/$$file" || exit; \
	done
	@ln -sf ../../bin/gemmbench "$$DESTINATION/share/gemmbench/gemmbench"
	@for file in $(COMMANDS); do \
		chmod 755 "$$DESTINATION/share/gemmbench/scripts/$$file" && \
		ln -sf ../share/gemmbench/scripts/$$file "$$DESTINATION/bin/gemmbench-$${file%.*}" || exit; \
	done
	@echo "The scripts, examples and manual are in $$DESTINATION/share/gemmbench"

uninstall:
	cd "$$DESTINATION" && rm -f bin/gemmbench $(addprefix bin/gemmbench-,$(basename $(COMMANDS))) \
		include/gemmbench.h share/man/man1/gemmbench.1 share/bash-completion/completions/gemmbench \
		lib/$(SONAME) lib/libgemmbench.so lib/libgemmbench.a lib/$(notdir $(PRELOAD)) lib/pkgconfig/gemmbench.pc
	cd "$$DESTINATION" && rm -rf share/gemmbench

# The files that git tracks, as they are now, so without the deleted ones. In an unpacked tarball,
# all but what make wrote.
dist:
	@mkdir -p $(BUILD)
	if [ -e .git ]; then \
		{ git ls-files -z $(LS_FILES) && git ls-files -z --deleted; } >$(BUILD)/git-files && \
			sort -z $(BUILD)/git-files | uniq -zu; \
	else \
		find . \( -path ./build -o -path ./$(BUILD) -o -path ./$(PROGRAM) -o -name '*.tar.gz' -o \
			-name __pycache__ -o -name '.*_cache' \) -prune -o -type f -printf '%P\0'; \
	fi >$(BUILD)/dist-files
	tar --create --gzip --file '$(TARBALL)' --owner=0 --group=0 --numeric-owner \
		--transform 's,^,gemmbench-$(VERSION)/,' --null --files-from $(BUILD)/dist-files
