# The program that runs kernels on the CPU, for tests/test_shim.py. The kernels that it compiles
# call back into it, hence -rdynamic.

SHIM_OBJECTS := $(addprefix $(BUILD)/tests/shim/,product.o run.o threads.o)
SHIM_CXX := $${CXX:-c++} -std=c++17 -g1 -fPIC -fno-strict-aliasing -fno-extern-tls-init -Itests/shim -I. \
	-fsanitize=address,alignment,bounds,signed-integer-overflow -fno-sanitize-recover=all
# It is precompiled, since reading the standard headers would be much of each kernel's compile.
SHIM_HEADER := $(BUILD)/tests/shim/standard.h

test-programs: $(BUILD)/tests/shim/run $(if $(shell command -v c++),$(SHIM_HEADER).gch)

$(BUILD)/tests/shim/run: $(SHIM_OBJECTS) $(filter $(BUILD)/lib/base/% $(BUILD)/lib/plan/% %/notice.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic $^ -lm -ldl -o $@

$(BUILD)/tests/shim/run.o $(BUILD)/lint/tests/shim/run.o: make/shim.mk
$(BUILD)/tests/shim/run.o $(BUILD)/lint/tests/shim/run.o: private override CPPFLAGS += -DSHIM_CXX='"$(SHIM_CXX)"'

$(SHIM_HEADER).gch: lib/base/portable.h make/shim.mk
	@mkdir -p $(@D)
	echo '#include "$<"' >$(SHIM_HEADER)
	$(SHIM_CXX) -x c++-header $(SHIM_HEADER) -o $@

-include $(SHIM_OBJECTS:.o=.d)

lint-c: $(SHIM_OBJECTS:$(BUILD)/%=$(BUILD)/lint/%)
