$(BUILD)/tool/cli/accelerate.o $(BUILD)/lint/tool/cli/accelerate.o: private override CPPFLAGS += \
	-DBUILD_FROM_PROGRAM='"$(shell realpath -m --relative-to=$(dir $(PROGRAM)) $(BUILD))"'
