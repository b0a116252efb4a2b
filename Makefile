# `make` builds ./gemmbench; `make run` shows the ladder; `make test` and `make lint` check it.
# Without a CUDA Toolkit, or with CUDA_HOME empty, it builds the CPU path alone.

BUILD ?= build
PROGRAM ?= gemmbench
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(realpath $(shell command -v nvcc) /usr/local/cuda/bin/nvcc)))

CFLAGS ?= -O2 -g
override CFLAGS += -std=c11 -Wall -Wextra -fopenmp -pthread
override CPPFLAGS += -I. -D_GNU_SOURCE
override LDLIBS += -lm -ldl

# A tool/*/gpu/ folder needs the toolkit, and its absent.c stands in for it where there is none.
STAND_INS := $(wildcard tool/*/gpu/absent.c)
CUDA_SOURCES := $(filter-out $(STAND_INS),$(wildcard lib/runtime/*.c lib/api/*.c tool/*/gpu/*.c))
SOURCES := cpu_ref.c report.c $(wildcard lib/base/*.c lib/plan/*.c tool/*/*.c tool/*/cpu/*.c)
DEVICE_SOURCES := kernels.cu $(wildcard lib/kernels/*.*h lib/kernels/*/*.*h lib/base/*.h include/*.h \
	tool/base/pattern.h tool/check/*.*h tool/user/*.cuh tool/machine/gpu/*.cuh)

ifneq ($(wildcard $(CUDA_HOME)/bin/nvcc),)
CUDA_LIB := $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/targets/*/lib) $(CUDA_HOME)/lib)
CUDA_INCLUDE := $(firstword $(wildcard $(CUDA_HOME)/targets/*/include) $(CUDA_HOME)/include)
SOURCES += $(CUDA_SOURCES)
override CPPFLAGS += -isystem $(CUDA_INCLUDE) -DCUDA_HOME='"$(CUDA_HOME)"'
override LDLIBS += -L$(CUDA_LIB) -Wl,-rpath,$(CUDA_LIB) -lcudart -lnvrtc -lcublas -lcublasLt
else
$(info No CUDA Toolkit found (set CUDA_HOME to name one): building the CPU path alone.)
SOURCES += $(STAND_INS)
endif

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o

.PHONY: all run clean FORCE
all: $(PROGRAM)

$(PROGRAM): $(BUILD)/gemmbench.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# These loops vectorise only at -O3. The reference's error terms must not be fused away.
$(BUILD)/cpu_ref.o: private override CFLAGS += -O3 -ffp-contract=off
$(BUILD)/tool/machine/cpu/%.o: private override CFLAGS += -O3 -ffp-contract=fast

# Rewritten only when the flags change, so that a change of toolkit rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CUDA_HOME) $(CFLAGS)' | cmp -s - $@ || echo '$(CC) $(CUDA_HOME) $(CFLAGS)' >$@

$(BUILD)/embedded.o: tool/machine/gpu/embed.sh $(DEVICE_SOURCES) $(BUILD)/flags
	sh tool/machine/gpu/embed.sh $(DEVICE_SOURCES) | $(CC) $(CPPFLAGS) $(CFLAGS) -x c -c - -o $@

run: $(PROGRAM)
	./$(PROGRAM) --kernel all --format table

clean:
	rm -rf $(BUILD) $(PROGRAM)

include $(wildcard make/*.mk)
-include $(OBJECTS:.o=.d) $(BUILD)/gemmbench.d
