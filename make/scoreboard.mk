# `make scoreboard GROUP=dense,f32 ARGS='--seconds 0.05'`; see scripts/scoreboard.py --help.

.PHONY: scoreboard
scoreboard: $(PROGRAM)
	@GEMMBENCH='$(abspath $(PROGRAM))' scripts/scoreboard.py $(if $(filter command line,$(origin GROUP)),--group '$(GROUP)') $(ARGS)
