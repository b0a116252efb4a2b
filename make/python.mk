# The Python adapter is embedded in the program.

$(BUILD)/tool/python/interpreter.o $(BUILD)/tool/python/installation.o: $(wildcard tool/python/gemmbench_adapter/*.py)
