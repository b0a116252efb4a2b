# libgemmbench, shared and static. Both export only the names of include/gemmbench.h.

VERSION := $(shell sed -n 's/.*GEMMBENCH_VERSION "\(.*\)".*/\1/p' lib/base/version.h)
# Its number rises only when a program that is linked against it would break.
SONAME := libgemmbench.so.0
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/lib/kernel_files.o
LIBRARY_LIBS := $(NVRTC_LIBS) -pthread -lm -ldl
LIBRARIES := $(if $(NVRTC_LIBS),$(addprefix $(BUILD)/,$(SONAME) libgemmbench.so libgemmbench.a gemmbench.pc))
OBJCOPY ?= objcopy

all: $(LIBRARIES)

$(BUILD)/libgemmbench.o: $(LIBRARY_OBJECTS)
	$(LD) -r $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='gemmbench_*' $@

$(BUILD)/libgemmbench.a: $(BUILD)/libgemmbench.o
	$(AR) rcs $@ $^

# It is never unloaded, since CUDA calls into it when a graph is destroyed.
$(BUILD)/$(SONAME): $(BUILD)/libgemmbench.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,nodelete $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/libgemmbench.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/gemmbench.pc: make/gemmbench.pc.in lib/base/version.h $(BUILD)/flags
	sed 's|@VERSION@|$(VERSION)|; s|@CUDA_LIB@|$(CUDA_LIB)|; s|@CUDA_INCLUDE@|$(CUDA_INCLUDE)|' $< >$@

# Programs that use the library from within, and CUDA's runtime beside it.
LIBRARY_TESTS := $(addprefix $(BUILD)/tests/library/,results sharing)
FAKE_GPU_TEST := $(BUILD)/tests/library/bookkeeping
LIBRARY_CLIENTS := $(LIBRARY_TESTS) $(FAKE_GPU_TEST) $(BUILD)/scripts/host_cost

$(LIBRARY_CLIENTS): %: %.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(LIBRARY_TESTS): $(BUILD)/tests/library/products.o
$(FAKE_GPU_TEST): $(BUILD)/tests/library/fake_driver.o
FAKE_GPU_FLAGS := -Wl,--wrap=driver_open,--wrap=driver_describe,--wrap=unit_cubin,--wrap=probe_device
$(FAKE_GPU_TEST): private override LDFLAGS += $(FAKE_GPU_FLAGS)

.PHONY: host-cost
$(BUILD)/scripts/host_cost: private override LDLIBS += -lcublas
host-cost: $(BUILD)/scripts/host_cost
	@$<

ifneq ($(LIBRARIES),)
test-programs: $(LIBRARY_TESTS) $(FAKE_GPU_TEST)
lint-c: $(patsubst %.c,$(BUILD)/lint/%.o,$(wildcard tests/library/*.c scripts/*.c) examples/library.c)
$(BUILD)/lint/examples/library.o: private override CPPFLAGS += -Iinclude
endif

-include $(wildcard $(BUILD)/tests/library/*.d $(BUILD)/scripts/*.d)
