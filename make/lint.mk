# `make -j lint` runs every linter; each also has a target of its own. `make format` rewrites.

find_sources = $(patsubst ./%,%,$(shell find . \( -path ./build -o -path ./$(BUILD) -o -name '.?*' \) \
	-prune -o -type f \( $(1) \) -print))
FORMATTED = $(call find_sources,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.[ch]pp')
SHELL_SCRIPTS = .ci/run $(call find_sources,-name '*.sh' -o -name '*.bash' -o -name '*.sbatch')
TIDIED := $(sort gemmbench.c $(STAND_INS) $(SOURCES) $(wildcard tests/*.c tests/unit/*.c))
LINT_PYTHON = python=$$(sh make/python.sh $(BUILD)/lint/venv ruff mypy matplotlib) && "$$python"

.PHONY: lint lint-layers lint-format lint-c lint-shell lint-python format
lint: lint-layers lint-format lint-c lint-shell lint-python

lint-layers:
	@sh make/layers.sh

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-c: $(TIDIED:%.c=$(BUILD)/lint/%.o)

# The object is only a record that this file, with these headers, has passed.
$(BUILD)/lint/%.o: %.c .clang-tidy $(BUILD)/flags
	@echo "lint $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(CPPFLAGS) -std=c11 -fopenmp -Wall -Wextra -fno-caret-diagnostics
	@$(CC) $(CPPFLAGS) $(CFLAGS) -fopenmp -Werror -MMD -MP -c $< -o $@

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_SCRIPTS)

lint-python:
	@$(LINT_PYTHON) -m ruff check --quiet && "$$python" -m ruff format --quiet --diff && \
		"$$python" -m mypy

format:
	clang-format -i $(FORMATTED)
	@$(LINT_PYTHON) -m ruff format

-include $(TIDIED:%.c=$(BUILD)/lint/%.d)
