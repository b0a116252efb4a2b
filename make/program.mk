# The recorder, which CUDA loads into a user's program, is embedded in ours. It needs CUPTI, and a
# toolkit of 12.4 or later; without them, whole programs are skipped.

CUPTI_HEADER := $(firstword $(wildcard $(CUDA_INCLUDE)/cupti.h $(CUDA_HOME)/extras/CUPTI/include/cupti.h))
CUPTI_LIBRARY := $(firstword $(wildcard $(CUDA_LIB)/libcupti.so $(CUDA_HOME)/extras/CUPTI/lib64/libcupti.so))

ifneq ($(and $(CUDA_INCLUDE),$(CUPTI_HEADER),$(CUPTI_LIBRARY),$(shell grep -ls cuFuncGetParamInfo $(CUDA_INCLUDE)/cuda.h)),)
RECORDER := $(BUILD)/recorder.so
RECORDER_SOURCES := $(wildcard tool/program/recorder/*.c)
RECORDER_LINTED := $(RECORDER_SOURCES:%.c=$(BUILD)/lint/%.o)

# It runs in another process, so our CFLAGS, which may name a sanitizer, are not for it.
$(RECORDER): $(RECORDER_SOURCES) tool/program/recorder/recorder.h tool/program/event.h $(BUILD)/flags
	$(CC) $(CPPFLAGS) -isystem $(dir $(CUPTI_HEADER)) -std=c11 -O2 -Wall -Wextra $(filter -Werror,$(CFLAGS)) \
		-shared -fPIC -fvisibility=hidden -pthread $(RECORDER_SOURCES) $(CUPTI_LIBRARY) \
		-Wl,-rpath,$(dir $(CUPTI_LIBRARY)) -ldl -o $@

$(BUILD)/tool/program/recorder_image.o: $(RECORDER)
$(BUILD)/tool/program/recorder_image.o: private override CPPFLAGS += -DRECORDER='"$(RECORDER)"'

lint-c: $(RECORDER_LINTED)
$(RECORDER_LINTED): private override CPPFLAGS += -isystem $(dir $(CUPTI_HEADER))

# For tests/test_programs.py: a gemmbench with the CPU for its GPU, and the fake CUDA that the
# programs which it judges are linked with. A stand-in has no use for most of its parameters.
SIMULATOR := tests/programs/simulator
test-programs: $(BUILD)/tests/programs/simulated $(BUILD)/tests/programs/libcuda.so.1

$(BUILD)/$(SIMULATOR)/simulated.o: private override CFLAGS += -Wno-unused-parameter
$(BUILD)/tests/programs/simulated: $(BUILD)/$(SIMULATOR)/simulated.o $(BUILD)/gemmbench.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@ \
		-Wl,--wrap=gpu_machine,--wrap=gpu_module,--wrap=bench_describe,--wrap=user_compile

$(BUILD)/tests/programs/libcuda.so.1: $(SIMULATOR)/fake_cuda.c tests/shim/threads.c tool/base/notice.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -isystem $(dir $(CUPTI_HEADER)) -std=c11 -O2 -shared -fPIC \
		-Wl,-soname,libcuda.so.1 $^ -ldl -o $@

-include $(BUILD)/$(SIMULATOR)/simulated.d
endif
