# The program that runs kernels on the CPU, for tests/test_shim.py. The kernels that it compiles
# call back into it, hence -rdynamic.

SHIM_OBJECTS := $(addprefix $(BUILD)/tests/shim/,product.o run.o threads.o)

test-programs: $(BUILD)/tests/shim/run

$(BUILD)/tests/shim/run: $(SHIM_OBJECTS) $(filter $(BUILD)/lib/base/% $(BUILD)/lib/plan/% %/notice.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic $^ -lm -ldl -o $@

-include $(SHIM_OBJECTS:.o=.d)

lint-c: $(SHIM_OBJECTS:$(BUILD)/%=$(BUILD)/lint/%)
