# `make scoreboard GROUP=dense,f32 ARGS='--seconds 0.05'`, and likewise `make workloads`; see
# scripts/scoreboard.py --help.

.PHONY: scoreboard workloads
scoreboard workloads: $(PROGRAM)
	@GEMMBENCH='$(abspath $(PROGRAM))' scripts/scoreboard.py --board $@ $(if $(filter command line,$(origin GROUP)),--group '$(GROUP)') $(ARGS)
