// A line on stderr with the time left. It shows on a terminal only.
#pragma once

void progress_start(int total);
// `done` cases are over, and the next one is starting.
void progress_advance(int done);
void progress_draw(void);
// Makes room for other output, until the next draw.
void progress_clear(void);
