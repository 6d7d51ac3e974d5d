package gesture.early;

import java.nio.ByteBuffer;

/**
 * The JNI binding of gesture_early.h. Each recognizer's memory is a direct buffer, so the garbage collector
 * frees it and there is nothing to close.
 */
final class NativeRecognizer {
    static final int DOWN = 0, MOVE = 1, UP = 2, CANCEL = 3;
    static final int EVENT_FIELD_COUNT = 7;

    static {
        System.loadLibrary("gesture_early");
    }

    private NativeRecognizer() {}

    static ByteBuffer createMemory() {
        ByteBuffer memory = ByteBuffer.allocateDirect(getMemorySize());
        init(memory);
        return memory;
    }

    private static native int getMemorySize();
    private static native void init(ByteBuffer memory);

    static native int getLabelCount();
    static native byte[] getLabel(int label);
    static native double getIdleMs();

    static native boolean feed(ByteBuffer memory, int phase, double x, double y, double t, long pointer);
    static native boolean tick(ByteBuffer memory, double t);
    static native void reset(ByteBuffer memory);
    static native double[] popEvents(ByteBuffer memory);
    static native float[] getProbabilities(ByteBuffer memory);

    static native boolean setCaution(ByteBuffer memory, double caution);
    static native boolean setThreshold(ByteBuffer memory, double threshold);
    static native boolean setScale(ByteBuffer memory, double scale);
}
