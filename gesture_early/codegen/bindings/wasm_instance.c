// Each WebAssembly instance holds one statically allocated recognizer.

#include "gesture_early_queue.h"

// Increment the version suffix on any incompatible change to the interface between JavaScript and wasm.
GeQueue *ge_instance_v1(void) {
    static GeQueue instance;
    return &instance;
}
