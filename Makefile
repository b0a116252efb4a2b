# `make` builds ./gemmbench and libgemmbench; `make run` shows the ladder; `make test` and `make lint`
# check it. Without a CUDA Toolkit, or with CUDA_HOME empty, it builds the CPU path alone.

BUILD ?= build
PROGRAM ?= gemmbench
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(realpath $(shell command -v nvcc) /usr/local/cuda/bin/nvcc)))

CFLAGS ?= -O2 -g
override CFLAGS += -std=c11 -Wall -Wextra -pthread
override CPPFLAGS += -I. -D_GNU_SOURCE
override LDLIBS += -fopenmp -lm -ldl

# A tool/*/gpu/ folder needs the toolkit, and its absent.c stands in for it where there is none.
STAND_INS := $(wildcard tool/*/gpu/absent.c)
LIBRARY_SOURCES := $(wildcard lib/base/*.c lib/plan/*.c lib/runtime/*.c lib/api/*.c)
PORTABLE_LIBRARY_SOURCES := $(wildcard lib/base/*.c lib/plan/*.c) lib/api/call.c
CUDA_SOURCES := $(filter-out $(STAND_INS) $(PORTABLE_LIBRARY_SOURCES),$(LIBRARY_SOURCES) $(wildcard tool/*/gpu/*.c))
SOURCES := cpu_ref.c report.c $(PORTABLE_LIBRARY_SOURCES) $(wildcard tool/*/*.c tool/*/cpu/*.c)

# What NVRTC is given at run time. Each list starts with its translation unit.
KERNEL_FILES := kernels.cu $(wildcard lib/kernels/*.*h lib/kernels/*/*.*h lib/base/*.h)
DEVICE_SOURCES := tool/machine/gpu/own_kernels.cu $(KERNEL_FILES) \
	$(wildcard include/*.h tool/base/pattern.h tool/check/*.*h tool/user/*.cuh tool/machine/gpu/*.cuh)

ifneq ($(wildcard $(CUDA_HOME)/bin/nvcc),)
CUDA_LIB := $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/targets/*/lib) $(CUDA_HOME)/lib)
CUDA_INCLUDE := $(firstword $(wildcard $(CUDA_HOME)/targets/*/include) $(CUDA_HOME)/include)
SOURCES += $(CUDA_SOURCES)
NVRTC_LIBS := -L$(CUDA_LIB) -Wl,-rpath,$(CUDA_LIB) -lnvrtc
override CPPFLAGS += -isystem $(CUDA_INCLUDE) -DCUDA_HOME='"$(CUDA_HOME)"' -DCUDA_LIB='"$(CUDA_LIB)"'
override LDLIBS += $(NVRTC_LIBS) -lcudart
else
$(info No CUDA Toolkit found (set CUDA_HOME to name one): building the CPU path alone.)
SOURCES += $(STAND_INS)
endif

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o $(BUILD)/lib/kernel_files.o

.PHONY: all run clean FORCE
all: $(PROGRAM)

$(PROGRAM): $(BUILD)/gemmbench.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(FOLDER_FLAGS) -MMD -MP -c $< -o $@

FOLDER_FLAGS := -fopenmp
$(BUILD)/lib/%.o: private FOLDER_FLAGS := -fPIC -fno-semantic-interposition

# These loops vectorise only at -O3. The reference's error terms must not be fused away.
$(BUILD)/cpu_ref.o: private override CFLAGS += -O3 -ffp-contract=off
$(BUILD)/tool/machine/cpu/%.o: private override CFLAGS += -O3 -ffp-contract=fast

# Rewritten only when the flags change, so that a change of toolkit rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(CC) $(CUDA_LIB) $(CFLAGS)' | cmp -s - $@ || echo '$(CC) $(CUDA_LIB) $(CFLAGS)' >$@

embed = sh make/embed.sh $(1) $(2) | $(CC) $(CFLAGS) $(FOLDER_FLAGS) -x c -c - -o $@

$(BUILD)/embedded.o: make/embed.sh $(DEVICE_SOURCES) $(BUILD)/flags
	$(call embed,embedded,$(DEVICE_SOURCES))

$(BUILD)/lib/kernel_files.o: make/embed.sh $(KERNEL_FILES) $(BUILD)/flags
	@mkdir -p $(@D)
	$(call embed,kernel_file,$(KERNEL_FILES))

run: $(PROGRAM)
	./$(PROGRAM) --kernel all --format table

clean:
	rm -rf $(BUILD) $(PROGRAM)

include $(wildcard make/*.mk)
-include $(OBJECTS:.o=.d) $(BUILD)/gemmbench.d
