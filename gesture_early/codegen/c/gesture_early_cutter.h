// Private: resamples pointer events into steps of equal length, so a shape gives the same steps at any speed.

#ifndef GESTURE_EARLY_CUTTER_H
#define GESTURE_EARLY_CUTTER_H

#include <stdbool.h>
#include <stdint.h>

// A step starts with a one-hot encoding of its kind, followed by the threshold.
typedef enum { GE_STEP_DOWN, GE_STEP_MOVE, GE_STEP_UP, GE_STEP_CANCEL, GE_STEP_IDLE } GeStepKind;
enum { GE_STEP_THRESHOLD = 5, GE_MAX_CONTACTS = 16, GE_MAX_MOVES_PER_EVENT = 256 };

typedef struct {
    double x, y;  // in step lengths
} GePoint;

typedef struct {
    int64_t pointer;
    GePoint down_position;
    GePoint anchor;    // the position at the previous step
    GePoint position;  // the interpolated position, on the way to `target`
    GePoint target;    // the latest reported position
    bool has_reported;  // whether `target` is newer than `position`
    bool has_moved;     // whether it has ever been one step length from down_position
} GeContact;

typedef void (*GeStepCallback)(float *step, void *context);

typedef struct {
    GeContact contacts[GE_MAX_CONTACTS];  // the most recently active first
    int contact_count;
    int64_t active_pointer;  // the pointer that caused the previous step
    bool is_drawing;         // whether active_pointer had moved or was the only contact
    bool is_reset;           // whether the next step starts a new context
    GePoint origin;          // the position of the previous step
    double step_time, position_time, target_time;  // ms
    // These three are valid only during a call.
    GeStepCallback callback;
    void *context;
    int step_count;
} GeSampler;

void ge_sampler_init(GeSampler *sampler);
// Passes each step of a pointer event to `callback`, and returns their count. `point` is in step lengths.
int ge_sampler_feed(GeSampler *sampler, GeStepKind phase, int64_t pointer, GePoint point, double t,
                    GeStepCallback callback, void *context);
// Passes any pending move steps to `callback`, and then an idle step.
void ge_sampler_feed_idle(GeSampler *sampler, GeStepCallback callback, void *context);
// Whether `pointer` caused the previous step, is still down, and is not a resting contact.
bool ge_sampler_is_drawing(const GeSampler *sampler, int64_t pointer);

#endif
