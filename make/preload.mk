# The library that --accelerate preloads. It holds all of libgemmbench, links no part of CUDA, and
# exports only the functions of cuBLAS that it stands in for.

PRELOAD := $(BUILD)/libgemmbench-preload.so
PRELOAD_SOURCES := $(wildcard lib/preload/*.c)
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/tool/cli/accelerate.o $(BUILD)/lint/tool/cli/accelerate.o: private override CPPFLAGS += \
	-DBUILD_FROM_PROGRAM='"$(shell realpath -m --relative-to=$(dir $(PROGRAM)) $(BUILD))"'

ifneq ($(LIBRARIES),)
all test: $(PRELOAD)

$(PRELOAD): $(PRELOAD_OBJECTS) $(LIBRARY_OBJECTS) lib/preload/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $(filter %.o,$^) -Wl,--version-script=lib/preload/exports.map \
		-Wl,-soname,$(@F),-rpath,$(CUDA_LIB),-z,nodelete,-z,defs -lm -ldl -o $@

$(BUILD)/lib/preload/compiler.o $(BUILD)/lint/lib/preload/compiler.o: private override CPPFLAGS += \
	-DNVRTC_SONAME='"$(shell objdump -p $(CUDA_LIB)/libnvrtc.so | sed -n "s/ *SONAME *//p")"'

PRELOAD_TESTS := $(addprefix $(BUILD)/tests/preload/,translation hosting)
test-programs: $(PRELOAD_TESTS)

$(PRELOAD_TESTS): %: %.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/tests/preload/translation: \
	$(addprefix $(BUILD)/lib/preload/,choice.o cublas.o loaded.o translate.o translate_lt.o)
$(BUILD)/tests/preload/translation: private override LDLIBS += -lcublasLt
$(BUILD)/tests/preload/hosting: $(filter-out %/cublas.o,$(PRELOAD_OBJECTS)) $(BUILD)/tests/library/fake_driver.o
$(BUILD)/tests/preload/hosting: private override LDFLAGS += $(FAKE_GPU_FLAGS)

# The library has to be the first that a program loads, so this one is never sanitized.
test: $(BUILD)/tests/preload/client
$(BUILD)/tests/preload/client: private override LDLIBS += -lcublas -lcublasLt
$(BUILD)/tests/preload/client: %: %.o $(BUILD)/lib/base/type.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

lint-c: $(patsubst %.c,$(BUILD)/lint/%.o,$(PRELOAD_SOURCES) $(wildcard tests/preload/*.c))

-include $(PRELOAD_OBJECTS:.o=.d) $(wildcard $(BUILD)/tests/preload/*.d)
endif
