#include "gesture_early_queue.h"

#include <string.h>

static void enqueue_event(const GeEvent *event, void *context) {
    double *events = context;
    const int count = (int)events[0];
    if (count == GE_MAX_EVENTS) return;
    const double fields[GE_EVENT_FIELD_COUNT] = {
        event->type, event->outcome, event->label, event->confidence, event->t, event->start, event->late,
    };
    memcpy(events + 1 + count * GE_EVENT_FIELD_COUNT, fields, sizeof fields);
    events[0] = count + 1;
}

size_t ge_queue_size(void) { return sizeof(GeQueue); }

double *ge_queue_init(GeQueue *queue) {
    ge_init(&queue->recognizer, enqueue_event, queue->events);
    queue->events[0] = 0;
    return queue->events;
}
