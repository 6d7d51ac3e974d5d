// Runs the calls read from standard input and prints each result. hosts.py describes the line format.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "gesture_early.h"

static void print_event(const GeEvent *event, void *context) {
    (void)context;
    printf("%d %d %d %.9g %.17g %.17g %d ", event->type, event->outcome, event->label, (double)event->confidence,
           event->t, event->start, event->late);
}

int main(void) {
    static GeRecognizer recognizer;
    ge_init(&recognizer, print_event, NULL);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        int phase;
        double x, y, t;
        int64_t pointer;
        if (sscanf(line, "feed %d %lf %lf %lf %" SCNd64, &phase, &x, &y, &t, &pointer) == 5) {
            ge_feed(&recognizer, (GePhase)phase, x, y, t, pointer);
        } else if (sscanf(line, "tick %lf", &t) == 1) {
            ge_tick(&recognizer, t);
        } else if (sscanf(line, "threshold %lf", &x) == 1) {
            ge_set_threshold(&recognizer, x);
        } else if (!strcmp(line, "reset\n")) {
            ge_reset(&recognizer);
        } else {
            return 1;
        }
        printf("|");
        const float *probabilities = ge_candidates(&recognizer);
        for (int i = 0; probabilities && i < ge_label_count(); i++) printf(" %.5f", (double)probabilities[i]);
        printf("\n");
    }
    return 0;
}
