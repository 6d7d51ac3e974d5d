// Usage: fuzz [EVENT_COUNT]. Makes random calls, some with extreme values, and asserts the event invariants.
// Build it with the address and undefined-behaviour sanitisers.

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gesture_early.h"

enum { POINTER_COUNT = 20 };  // more than the sampler tracks
static long commit_count, end_count;
static uint64_t seed = 1;

// Returns a pseudorandom number in [0, 1).
static double sample_uniform(void) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(seed >> 11) / 9007199254740992.0;
}

static int sample_index(int count) { return (int)(sample_uniform() * count); }

// Returns value or, with probability 1/8000, an extreme value.
static double inject_extreme(double value) {
    static const double extremes[] = {0, -1e9, 1e15, 1e300, DBL_MAX, -DBL_MAX, DBL_MIN, INFINITY, NAN};
    return sample_index(8000) ? value : extremes[sample_index(sizeof extremes / sizeof *extremes)];
}

static void check_event(const GeEvent *event, void *context) {
    (void)context;
    assert(commit_count - end_count == (event->type == GE_END));
    assert((event->outcome == GE_NO_OUTCOME) == (event->type == GE_COMMIT));
    assert(ge_label(event->label) && isfinite(event->confidence) && isfinite(event->t) && isfinite(event->start));
    ++*(event->type == GE_END ? &end_count : &commit_count);
}

int main(int argc, char **argv) {
    GeRecognizer *recognizer = malloc(ge_size());
    memset(recognizer, 0xA5, ge_size());  // ge_init must not rely on zeroed memory
    ge_init(recognizer, check_event, NULL);
    double x[POINTER_COUNT] = {0}, y[POINTER_COUNT] = {0}, heading = 0, t = 0;
    int finger_count = 1;
    const long event_count = argc > 1 ? atol(argv[1]) : 1000000;
    for (long i = 0; i < event_count; i++) {
        if (!sample_index(300)) finger_count = sample_index(4) ? 1 + sample_index(2) : 1 + sample_index(POINTER_COUNT);
        if (!sample_index(500)) ge_set_caution(recognizer, inject_extreme(sample_uniform()));
        if (!sample_index(500)) ge_set_threshold(recognizer, inject_extreme(0.01 * sample_uniform()));
        if (!sample_index(20000)) ge_set_scale(recognizer, inject_extreme(0.9 + 0.2 * sample_uniform()));
        if (!sample_index(1000)) ge_reset(recognizer);
        if (!sample_index(200)) ge_tick(recognizer, inject_extreme(t += 2 * ge_idle_ms() * sample_uniform()));
        const int pointer = sample_index(finger_count), percentile = sample_index(100);
        const GePhase phase = percentile < 5 ? GE_DOWN : percentile < 8 ? GE_UP : percentile < 9 ? GE_CANCEL : GE_MOVE;
        const double stride = ge_step_length() * sample_uniform() * (sample_index(100) ? 0.7 : 10);
        heading += sample_uniform() - 0.5;
        x[pointer] += stride * cos(heading);
        y[pointer] += stride * sin(heading);
        t += 20 * sample_uniform() - 2;  // occasionally goes backwards
        ge_feed(recognizer, sample_index(5000) ? phase : (GePhase)7, inject_extreme(x[pointer]),
                inject_extreme(y[pointer]), inject_extreme(t), pointer == 3 ? INT64_MIN : pointer);
        const float *probabilities = ge_candidates(recognizer);
        assert(!probabilities || (probabilities[0] >= 0 && probabilities[ge_label_count() - 1] <= 1.001f));
    }
    ge_reset(recognizer);
    assert(commit_count == end_count);
    printf("%ld events, %llu steps, %ld commits\n", event_count, (unsigned long long)ge_step_count(recognizer),
           commit_count);
    free(recognizer);
    return 0;
}
