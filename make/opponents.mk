# `make opponents` shows on an idle GPU that a kernel's time does not depend on its baseline.
# POWER=burst or POWER=sustained keeps it to one state.

.PHONY: opponents
opponents: $(BUILD)/scripts/opponents
	$< $(POWER)

$(BUILD)/scripts/opponents: %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

-include $(BUILD)/scripts/opponents.d
