# The Python adapter is embedded in the program.

$(BUILD)/tool/python/interpreter.o: $(wildcard tool/python/gemmbench_adapter/*.py)
