// The native methods of NativeRecognizer.java. Each recognizer is stored in a direct buffer that Java owns.

#include <jni.h>
#include <string.h>

#include "gesture_early_queue.h"

#define METHOD(type, name, ...) \
    JNIEXPORT type JNICALL Java_gesture_early_NativeRecognizer_##name(JNIEnv *env, jclass clazz, __VA_ARGS__)
#define CONSTANT(type, name) \
    JNIEXPORT type JNICALL Java_gesture_early_NativeRecognizer_##name(JNIEnv *env, jclass clazz)

enum { ALIGNMENT = 16 };  // Java doesn't guarantee a direct buffer's alignment

static GeQueue *get_queue(JNIEnv *env, jobject memory) {
    const uintptr_t address = (uintptr_t)(*env)->GetDirectBufferAddress(env, memory);
    return (GeQueue *)((address + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
}

static GeRecognizer *get_recognizer(JNIEnv *env, jobject memory) { return &get_queue(env, memory)->recognizer; }

CONSTANT(jint, getMemorySize) { return (jint)(sizeof(GeQueue) + ALIGNMENT); }
CONSTANT(jint, getLabelCount) { return ge_label_count(); }
CONSTANT(jdouble, getIdleMs) { return ge_idle_ms(); }

// Returns UTF-8 bytes, because NewStringUTF accepts only modified UTF-8.
METHOD(jbyteArray, getLabel, jint label) {
    const char *text = ge_label(label);
    const jsize size = (jsize)strlen(text);
    jbyteArray bytes = (*env)->NewByteArray(env, size);
    if (bytes) (*env)->SetByteArrayRegion(env, bytes, 0, size, (const jbyte *)text);
    return bytes;
}

METHOD(void, init, jobject memory) { ge_queue_init(get_queue(env, memory)); }
METHOD(void, reset, jobject memory) { ge_reset(get_recognizer(env, memory)); }
METHOD(jboolean, tick, jobject memory, jdouble t) { return ge_tick(get_recognizer(env, memory), t); }

METHOD(jboolean, feed, jobject memory, jint phase, jdouble x, jdouble y, jdouble t, jlong pointer) {
    return ge_feed(get_recognizer(env, memory), (GePhase)phase, x, y, t, pointer);
}

METHOD(jboolean, setCaution, jobject memory, jdouble caution) {
    return ge_set_caution(get_recognizer(env, memory), caution);
}

METHOD(jboolean, setThreshold, jobject memory, jdouble threshold) {
    return ge_set_threshold(get_recognizer(env, memory), threshold);
}

METHOD(jboolean, setScale, jobject memory, jdouble scale) {
    return ge_set_scale(get_recognizer(env, memory), scale);
}

// Empties the event queue. Returns the events' fields, or null if there are none.
METHOD(jdoubleArray, popEvents, jobject memory) {
    double *events = get_queue(env, memory)->events;
    const jsize size = (jsize)events[0] * GE_EVENT_FIELD_COUNT;
    events[0] = 0;
    jdoubleArray fields = size ? (*env)->NewDoubleArray(env, size) : NULL;
    if (fields) (*env)->SetDoubleArrayRegion(env, fields, 0, size, events + 1);
    return fields;
}

METHOD(jfloatArray, getProbabilities, jobject memory) {
    const float *candidates = ge_candidates(get_recognizer(env, memory));
    jfloatArray values = candidates ? (*env)->NewFloatArray(env, ge_label_count()) : NULL;
    if (values) (*env)->SetFloatArrayRegion(env, values, 0, ge_label_count(), candidates);
    return values;
}
