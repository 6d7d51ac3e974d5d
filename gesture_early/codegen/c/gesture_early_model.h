// Private: the interface of gesture_early_model.c, which is generated from the model's ONNX file.

#ifndef GESTURE_EARLY_MODEL_H
#define GESTURE_EARLY_MODEL_H

#include "gesture_early_sizes.h"

typedef struct {
    double caution, threshold;
} GeOperatingPoint;

typedef struct {
    int start, size;
} GeSpan;

typedef struct {
    const char *const *labels;
    double step_length, idle_ms, threshold;
    const GeOperatingPoint *curve;  // sorted by ascending caution
    int curve_size;
    const GeSpan *changed_spans;  // terminated by a span of size 0
} GeModel;

extern const GeModel ge_model;

// Runs one step. The next state is `state` shifted left by GE_STATE_SLIDE values, with `changes` copied into
// the changed spans in order, and then multiplied by the last value of `changes`.
void ge_model_step(const float *step, const float *state, float *output, float *changes);

#endif
