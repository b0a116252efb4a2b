# `make` builds ./gemmbench; `make run` shows the ladder; `make test` and `make lint` check it.
# Without a CUDA Toolkit, or with CUDA_HOME empty, it builds the CPU path alone.

BUILD ?= build
PROGRAM ?= gemmbench
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(realpath $(shell command -v nvcc) /usr/local/cuda/bin/nvcc)))

CFLAGS ?= -O2 -g
override CFLAGS += -std=c11 -Wall -Wextra -fopenmp -pthread
override CPPFLAGS += -I. -D_GNU_SOURCE
override LDLIBS += -lm -ldl

SOURCES := cpu_ref.c report.c $(wildcard core/*.c cli/*.c bench/*.c check/*.c cpu/*.c plan/*.c user/*.c diagnose/*.c)
DEVICE_SOURCES := kernels.cu $(wildcard kernels/*.*h kernels/*/*.*h check/*.*h core/*.h user/*.cuh include/*.h)

ifneq ($(wildcard $(CUDA_HOME)/bin/nvcc),)
CUDA_LIB := $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/targets/*/lib) $(CUDA_HOME)/lib)
CUDA_INCLUDE := $(firstword $(wildcard $(CUDA_HOME)/targets/*/include) $(CUDA_HOME)/include)
SOURCES += $(filter-out gpu/absent.c,$(wildcard gpu/*.c))
override CPPFLAGS += -isystem $(CUDA_INCLUDE) -DCUDA_HOME='"$(CUDA_HOME)"'
override LDLIBS += -L$(CUDA_LIB) -Wl,-rpath,$(CUDA_LIB) -lcudart -lnvrtc -lcublas -lcublasLt
else
$(info No CUDA Toolkit found (set CUDA_HOME to name one): building the CPU path alone.)
SOURCES += gpu/absent.c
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
$(BUILD)/cpu/%.o: private override CFLAGS += -O3 -ffp-contract=fast

# Rewritten only when the flags change, so that a change of toolkit rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CUDA_HOME) $(CFLAGS)' | cmp -s - $@ || echo '$(CC) $(CUDA_HOME) $(CFLAGS)' >$@

$(BUILD)/embedded.o: gpu/embed.sh $(DEVICE_SOURCES) $(BUILD)/flags
	sh gpu/embed.sh $(DEVICE_SOURCES) | $(CC) $(CPPFLAGS) $(CFLAGS) -x c -c - -o $@

run: $(PROGRAM)
	./$(PROGRAM) --kernel all --format table

clean:
	rm -rf $(BUILD) $(PROGRAM)

include $(wildcard make/*.mk)
-include $(OBJECTS:.o=.d) $(BUILD)/gemmbench.d
