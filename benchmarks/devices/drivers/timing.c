// Prints the CPU time of a step, in microseconds: the median of many short runs through ge_feed.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gesture_early.h"

enum { RUN_COUNT = 101, MOVES_PER_RUN = 300 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    static GeRecognizer recognizer;
    ge_init(&recognizer, NULL, NULL);
    double x = 0, y = 0, t = 0, step_times_us[RUN_COUNT];
    ge_feed(&recognizer, GE_DOWN, x, y, t, 0);
    for (int run = 0; run < RUN_COUNT; run++) {
        const uint64_t start_step_count = ge_step_count(&recognizer);
        const clock_t start_time = clock();
        for (int move = 0; move < MOVES_PER_RUN; move++) {
            const double heading = 3 * sin(t / 200);
            x += ge_step_length() * cos(heading);
            y += ge_step_length() * sin(heading);
            ge_feed(&recognizer, GE_MOVE, x, y, t += 8, 0);
        }
        step_times_us[run] = 1e6 * (double)(clock() - start_time) / CLOCKS_PER_SEC /
 (double)(ge_step_count(&recognizer) - start_step_count);
    }
    qsort(step_times_us, RUN_COUNT, sizeof *step_times_us, compare_doubles);
    printf("%.2f\n", step_times_us[RUN_COUNT / 2]);
    return 0;
}
