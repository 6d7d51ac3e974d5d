// The members of Python's `Host` that the public header lacks. Compiled instead of gesture_early.c.

#include "gesture_early.c"

bool ge_is_idle_due(const GeRecognizer *self, double t, bool is_pointer_down) {
    return is_idle_due(self, t, is_pointer_down);
}

void ge_run_idle_step(GeRecognizer *self, double t) { run_idle_step(self, t); }

// NULL at the start of a stream.
const float *ge_get_last_output(const GeRecognizer *self) { return self->has_output ? self->output : NULL; }

bool ge_is_last_step_idle(const GeRecognizer *self) { return !self->history_length; }

double ge_get_last_step_start(const GeRecognizer *self) {
    return self->history_length ? get_step_time(self, self->output[AGE]) : self->now;
}
