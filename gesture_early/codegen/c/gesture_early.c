// The session: runs the model on each sampled step, and decodes events from its output.

#include "gesture_early.h"

#include <math.h>
#include <string.h>

enum { END_OUTCOME, END_LABEL, END_CONFIDENCE, COMMIT, LABEL, CONFIDENCE, AGE, PROBABILITIES };  // in `output`
enum { NO_COMMIT, OPEN_COMMIT, CONFIRMED_COMMIT, LATE_COMMIT };

// Rounds `value` into [low, high], so that no model output can index out of bounds. NaN gives `low`.
static int round_and_clamp(float value, int low, int high) {
    return value >= (float)high ? high : value > (float)low ? (int)(value + 0.5f) : low;
}

// The time in ms of the step `age` steps ago, where age 1 is the latest step.
static double get_step_time(const GeRecognizer *self, float age) {
    int offset = round_and_clamp(age, 1, self->history_length) - 1;
    return self->step_times[(self->latest_index + GE_HISTORY_CAPACITY - offset) % GE_HISTORY_CAPACITY];
}

static void emit_event(const GeRecognizer *self, const GeEvent *event) {
    if (self->listener) self->listener(event, self->context);
}

static void end_open_commit(GeRecognizer *self, GeOutcome outcome) {
    GeEvent end = self->open_commit;
    end.type = GE_END;
    end.outcome = outcome;
    if (outcome == GE_REVISED) end.label = round_and_clamp(self->output[END_LABEL], 0, GE_LABEL_COUNT - 1);
    end.confidence = self->output[END_CONFIDENCE];
    end.t = self->now;
    self->has_open_commit = false;
    emit_event(self, &end);
}

static void emit_commit(GeRecognizer *self, int kind) {
    GeEvent event = {
        .type = GE_COMMIT,
        .label = round_and_clamp(self->output[LABEL], 0, GE_LABEL_COUNT - 1),
        .confidence = self->output[CONFIDENCE],
        .t = self->now,
        .start = get_step_time(self, self->output[AGE]),
        .late = kind == LATE_COMMIT,
    };
    emit_event(self, &event);
    if (kind == OPEN_COMMIT) {
        self->open_commit = event;
        self->has_open_commit = true;
    } else {
        event.type = GE_END;
        event.outcome = GE_CONFIRMED;
        emit_event(self, &event);
    }
}

// Most of the state is delay lines, which shift by GE_STATE_SLIDE at each step. Sliding the state window
// shifts them all without a copy, so the model outputs only the spans that change in another way.
static void run_model(GeRecognizer *self, const float *step) {
    float changes[GE_CHANGES_SIZE];
    ge_model_step(step, self->state_buffer + self->state_start, self->output, changes);

    self->state_start += GE_STATE_SLIDE;
    if (self->state_start > GE_MAX_SLIDES * GE_STATE_SLIDE) {
        memmove(self->state_buffer, self->state_buffer + self->state_start,
                (GE_STATE_SIZE - GE_STATE_SLIDE) * sizeof(float));
        self->state_start = 0;
    }
    float *state = self->state_buffer + self->state_start;
    const float *change = changes;
    for (const GeSpan *span = ge_model.changed_spans; span->size; span++) {
        memcpy(state + span->start, change, (size_t)span->size * sizeof(float));
        change += span->size;
    }
    const float state_factor = *change;
    if (state_factor != 1) {
        for (int i = 0; i < GE_STATE_SIZE; i++) state[i] *= state_factor;
    }
}

// Runs one step, and ends the open commit if the output has an outcome. Returns the commit kind to emit.
static int run_step(GeRecognizer *self, float *step) {
    step[GE_STEP_THRESHOLD] = (float)self->threshold;
    self->latest_index = (self->latest_index + 1) % GE_HISTORY_CAPACITY;
    self->step_times[self->latest_index] = self->now;
    if (self->history_length < GE_HISTORY_CAPACITY) self->history_length++;
    run_model(self, step);

    const GeOutcome outcome = (GeOutcome)round_and_clamp(self->output[END_OUTCOME], GE_NO_OUTCOME, GE_CANCELLED);
    const int kind = round_and_clamp(self->output[COMMIT], NO_COMMIT, LATE_COMMIT);
    const bool is_pointer_step = step[GE_STEP_CANCEL] == 0 && step[GE_STEP_IDLE] == 0;
    self->has_output = true;
    self->has_candidates = is_pointer_step && (outcome != GE_CANCELLED || kind != NO_COMMIT);
    if (outcome != GE_NO_OUTCOME && self->has_open_commit) end_open_commit(self, outcome);
    return kind;
}

static void handle_step(float *step, void *self) {
    const int kind = run_step(self, step);
    if (kind != NO_COMMIT) emit_commit(self, kind);
}

// The step callback of ge_reset: may end the open commit, and never emits a new one.
static void handle_reset_step(float *step, void *self) {
    if (((GeRecognizer *)self)->has_open_commit) run_step(self, step);
}

static bool is_idle_due(const GeRecognizer *self, double t, bool is_pointer_down) {
    // A pointer-down also triggers the timeout if the existing contacts have made no step for idle_ms.
    if (is_pointer_down && self->history_length && t >= get_step_time(self, 1) + ge_model.idle_ms) return true;
    return t >= self->idle_deadline;
}

// Runs the idle step at time t, which flushes pending events and clears the model's context.
static void run_idle_step(GeRecognizer *self, double t) {
    self->now = t;
    ge_sampler_feed_idle(&self->sampler, handle_step, self);
    self->history_length = 0;
    self->idle_deadline = INFINITY;
}

static void clear_state(GeRecognizer *self) {
    ge_sampler_init(&self->sampler);
    memset(self->state_buffer, 0, sizeof self->state_buffer);
    self->state_start = self->history_length = self->latest_index = 0;
    self->has_output = self->has_candidates = self->has_open_commit = false;
    self->idle_deadline = INFINITY;
    self->now = 0;
}

void ge_init(GeRecognizer *self, GeListener listener, void *context) {
    self->listener = listener;
    self->context = context;
    self->threshold = ge_model.threshold;
    self->scale = 1;
    self->step_count = 0;
    clear_state(self);
}

bool ge_feed(GeRecognizer *self, GePhase phase, double x, double y, double t, int64_t pointer) {
    if ((unsigned)phase > GE_CANCEL || !isfinite(x) || !isfinite(y) || !isfinite(t)) return false;
    if (is_idle_due(self, t, phase == GE_DOWN)) run_idle_step(self, t);
    self->now = t;
    const double step_length = ge_model.step_length / self->scale;
    const GePoint point = {x / step_length, y / step_length};
    const int count = ge_sampler_feed(&self->sampler, (GeStepKind)phase, pointer, point, t, handle_step, self);
    self->step_count += (uint64_t)count;
    // A resting contact's jitter must not restart the idle timeout, or a palm would postpone it indefinitely.
    if (count || ge_sampler_is_drawing(&self->sampler, pointer)) self->idle_deadline = t + ge_model.idle_ms;
    return true;
}

bool ge_tick(GeRecognizer *self, double t) {
    if (!isfinite(t)) return false;
    if (is_idle_due(self, t, false)) run_idle_step(self, t);
    return true;
}

void ge_reset(GeRecognizer *self) {
    ge_sampler_feed_idle(&self->sampler, handle_reset_step, self);
    clear_state(self);
}

const float *ge_candidates(const GeRecognizer *self) {
    return self->has_candidates ? self->output + PROBABILITIES : NULL;
}

bool ge_set_caution(GeRecognizer *self, double caution) {
    if (!(caution >= 0 && caution <= 1) || !ge_model.curve_size) return false;
    const GeOperatingPoint *above = ge_model.curve, *last = ge_model.curve + ge_model.curve_size - 1;
    while (above < last && above->caution < caution) above++;
    if (above == ge_model.curve || above->caution <= caution) return ge_set_threshold(self, above->threshold);
    const GeOperatingPoint *below = above - 1;
    const double fraction = (caution - below->caution) / (above->caution - below->caution);
    return ge_set_threshold(self, below->threshold + fraction * (above->threshold - below->threshold));
}

bool ge_set_threshold(GeRecognizer *self, double threshold) {
    if (!(threshold >= 0 && threshold <= 1)) return false;
    self->threshold = threshold;
    return true;
}

bool ge_set_scale(GeRecognizer *self, double scale) {
    const double step_length = ge_model.step_length / scale;
    if (!(step_length > 0 && isfinite(step_length))) return false;
    self->scale = scale;
    return true;
}

const char *ge_label(int label) { return label >= 0 && label < GE_LABEL_COUNT ? ge_model.labels[label] : NULL; }
double ge_threshold(const GeRecognizer *self) { return self->threshold; }
uint64_t ge_step_count(const GeRecognizer *self) { return self->step_count; }
int ge_label_count(void) { return GE_LABEL_COUNT; }
double ge_idle_ms(void) { return ge_model.idle_ms; }
double ge_step_length(void) { return ge_model.step_length; }
size_t ge_size(void) { return sizeof(GeRecognizer); }
