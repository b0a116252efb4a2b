# `make test` runs everything; `make test PYTEST_ARGS='-k sweep -x'` passes options to pytest.
# Host code is tested in a second build under AddressSanitizer and UBSan. Tests that need a GPU
# run the ordinary program.

SANITIZED := $(BUILD)/sanitized
SANITIZER_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
FIND_PYTHON := sh make/python.sh $(BUILD)/venv

.PHONY: test sanitized test-programs

# The tests use every core, and so may the two builds before them. A -j that is given wins.
ifeq ($(MAKELEVEL) $(MAKECMDGOALS),0 test)
MAKEFLAGS += --silent --jobs=$(shell nproc)
endif

# Offline, pytest alone will do: the tests then run one at a time, and those of plots and properties
# skip and say why.
test: $(PROGRAM) $(BUILD)/tests/unit/test_compile sanitized
	@if python=$$($(FIND_PYTHON) pytest pytest-xdist:xdist hypothesis matplotlib); then \
		set -- --numprocesses=auto --maxprocesses=16 --dist=loadgroup; \
	else python=$$($(FIND_PYTHON) pytest); fi && \
		"$$python" -m pytest "$$@" --program=$(PROGRAM) --sanitized=$(SANITIZED) $(PYTEST_ARGS)

sanitized:
	@$(MAKE) --silent --no-print-directory BUILD=$(SANITIZED) PROGRAM=$(SANITIZED)/gemmbench \
		CFLAGS='$(SANITIZER_FLAGS)' test-programs

test-programs: $(PROGRAM) $(UNIT_PROGRAMS) $(BUILD)/tests/scripted

$(UNIT_PROGRAMS): %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# The program with a bench that misbehaves to order, for the tests of the supervisor.
$(BUILD)/tests/scripted: $(BUILD)/tests/scripted_bench.o $(BUILD)/gemmbench.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=bench_describe,--wrap=bench_prepare,--wrap=bench_run \
		$^ $(LDLIBS) -o $@

-include $(UNIT_PROGRAMS:=.d) $(BUILD)/tests/scripted_bench.d
