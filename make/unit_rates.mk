# `make unit-rates` shows what the probe measures of this GPU's arithmetic units.

.PHONY: unit-rates
unit-rates: $(BUILD)/scripts/unit_rates
	@$<

$(BUILD)/scripts/unit_rates: %: %.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
