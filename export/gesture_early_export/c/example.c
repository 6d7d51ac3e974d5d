// Feeds a circle to the recognizer, and prints the events.

#include <math.h>
#include <stdio.h>

#include "gesture_early.h"

static void print_event(const GeEvent *event, void *context) {
    static const char *const outcomes[] = {"commit", "confirmed", "revised", "cancelled"};
    fprintf(context, "%4.0f ms: %s, %s (%.2f)\n", event->t, ge_label(event->label), outcomes[event->outcome],
            (double)event->confidence);
}

int main(void) {
    static GeRecognizer recognizer;
    ge_init(&recognizer, print_event, stdout);
    for (int label = 0; label < ge_label_count(); label++) printf("label %d: %s\n", label, ge_label(label));

    const int last_index = 60;
    const double radius = 6 * ge_step_length(), full_turn = 4 * acos(0), interval_ms = 10;
    for (int i = 0; i <= last_index; i++) {
        const GePhase phase = i == 0 ? GE_DOWN : i < last_index ? GE_MOVE : GE_UP;
        const double angle = full_turn * i / last_index;
        ge_feed(&recognizer, phase, -radius * sin(angle), -radius * cos(angle), i * interval_ms, 0);
    }
    // An app calls this from a timer. It ends any open commit after the input stops.
    ge_tick(&recognizer, last_index * interval_ms + ge_idle_ms());
    return 0;
}
