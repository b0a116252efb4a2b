# `make opponents` shows on an idle GPU that a kernel's time does not depend on its baseline.
# ONLY='burst i8' picks a power state, a type or both.

.PHONY: opponents
opponents: $(BUILD)/scripts/opponents
	$< $(ONLY)

$(BUILD)/scripts/opponents: %: %.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

-include $(BUILD)/scripts/opponents.d
