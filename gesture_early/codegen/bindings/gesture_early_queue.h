// A recognizer that queues its events as doubles. Python, JavaScript and Java read the queue after each
// call, so C never calls back into those languages, and their listeners may re-enter the recognizer.

#ifndef GESTURE_EARLY_QUEUE_H
#define GESTURE_EARLY_QUEUE_H

#include "gesture_early.h"

// One call may run the steps of an idle timeout and of a pointer event. A step emits at most three events.
enum { GE_EVENT_FIELD_COUNT = 7, GE_MAX_EVENTS = 3 * 2 * (GE_MAX_MOVES_PER_EVENT + 2) };

typedef struct {
    GeRecognizer recognizer;  // first member, so a GeQueue pointer is also a GeRecognizer pointer
    // events[0] is the event count, which the reader resets to 0. Each event follows as its type, outcome,
    // label, confidence, t, start and late.
    double events[1 + GE_MAX_EVENTS * GE_EVENT_FIELD_COUNT];
} GeQueue;

size_t ge_queue_size(void);
// Initializes the recognizer, and returns queue->events.
double *ge_queue_init(GeQueue *queue);

#endif
