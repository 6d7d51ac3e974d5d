// Classifies pen, touch and mouse gestures before they are finished.
//
// A GeRecognizer processes one stream of pointer events. It holds all of its state, and the library never
// allocates. Use each recognizer from one thread at a time; recognizers share no mutable state.

#ifndef GESTURE_EARLY_H
#define GESTURE_EARLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gesture_early_cutter.h"
#include "gesture_early_model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { GE_DOWN, GE_MOVE, GE_UP, GE_CANCEL } GePhase;
typedef enum { GE_COMMIT, GE_END } GeEventType;
typedef enum { GE_NO_OUTCOME, GE_CONFIRMED, GE_REVISED, GE_CANCELLED } GeOutcome;

// A commit is the early decision. Exactly one end follows it: undo the commit unless that is confirmed.
typedef struct {
    GeEventType type;
    GeOutcome outcome;  // GE_NO_OUTCOME in a commit
    int label;          // an index for ge_label; in a revised end, the new label
    float confidence;
    double t;      // ms: the time of the call that produced the event
    double start;  // ms: the estimated start of the gesture
    bool late;     // committed only after the next gesture had started; the end follows immediately
} GeEvent;

// Called from inside ge_feed, ge_tick and ge_reset, so it must not call those on the same recognizer.
typedef void (*GeListener)(const GeEvent *event, void *context);

typedef struct GeRecognizer GeRecognizer;

// Initializes a recognizer, with a scale of 1 and the model's default caution. There is nothing to free.
void ge_init(GeRecognizer *recognizer, GeListener listener, void *context);

// Processes one pointer event, with y pointing down and t in milliseconds. `pointer` identifies the contact.
// Returns false, and changes nothing, if the phase is unknown or a number is not finite.
bool ge_feed(GeRecognizer *recognizer, GePhase phase, double x, double y, double t, int64_t pointer);

// Advances the clock to t ms. Call it every frame, or from a timer that fires ge_idle_ms() after the last input.
// Returns false, and changes nothing, if t is not finite.
bool ge_tick(GeRecognizer *recognizer, double t);

// Ends an open commit, and clears the stream's state. The caution and the scale are preserved.
void ge_reset(GeRecognizer *recognizer);

// The probability of each label for the current ink (ge_label_count() values), or NULL if there is no ink.
// The remainder to 1 is the probability of no gesture. Valid until the next ge_feed, ge_tick or ge_reset.
const float *ge_candidates(const GeRecognizer *recognizer);

// Each setter returns false, and changes nothing, if the value is out of range.
// Caution is from 0 (earliest) to 1 (fewest errors). It sets the threshold from the model's calibration curve.
bool ge_set_caution(GeRecognizer *recognizer, double caution);
// The threshold, from 0 to 1, is the minimum confidence of a commit.
bool ge_set_threshold(GeRecognizer *recognizer, double threshold);
double ge_threshold(const GeRecognizer *recognizer);
// The scale, which is positive, multiplies x and y into the model's units. Change it only between strokes.
bool ge_set_scale(GeRecognizer *recognizer, double scale);

// The number of pointer steps since ge_init. Candidates change only when it does, or on an idle timeout or reset.
uint64_t ge_step_count(const GeRecognizer *recognizer);

int ge_label_count(void);
// The label's name in UTF-8, or NULL if the index is out of range.
const char *ge_label(int label);
// The idle timeout in ms: after this long with no input, ge_tick flushes pending events and clears the context.
double ge_idle_ms(void);
// The length of one step, in the model's units.
double ge_step_length(void);
// sizeof(GeRecognizer), for other languages. Align the memory as for a double.
size_t ge_size(void);

// The rest is private. It is declared here so that callers can allocate a GeRecognizer.

enum { GE_HISTORY_CAPACITY = 512, GE_MAX_SLIDES = 32 };  // GE_MAX_SLIDES: steps between copies of the state

struct GeRecognizer {
    GeListener listener;
    void *context;
    double threshold, scale;
    uint64_t step_count;
    GeSampler sampler;
    double now, idle_deadline;
    bool has_output, has_candidates, has_open_commit;
    GeEvent open_commit;
    int history_length, latest_index;
    double step_times[GE_HISTORY_CAPACITY];  // a ring buffer, in ms
    float output[GE_OUTPUT_SIZE];
    int state_start;  // the model's state is a sliding window of state_buffer, at this offset
    float state_buffer[GE_STATE_SIZE + GE_MAX_SLIDES * GE_STATE_SLIDE];
};

#ifdef __cplusplus
}
#endif

#endif
