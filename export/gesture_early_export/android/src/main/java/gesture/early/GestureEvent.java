package gesture.early;

import java.util.List;

/** A commit, which is the early decision, or the single end that follows each commit. */
public final class GestureEvent {
    /** The final result of a commit. Undo the commit unless it is confirmed. */
    public enum Outcome { CONFIRMED, REVISED, CANCELLED }

    /** The gesture's label. In a revised end, it is the new label. */
    public final String label;
    /** Null in a commit. */
    public final Outcome outcome;
    public final float confidence;
    /** The time of the input that produced the event, on the clock of {@code MotionEvent.getEventTime()}. */
    public final long timeMs;
    /** The estimated start of the gesture, on the same clock. */
    public final long startMs;
    /** Whether the commit came only after the next gesture had started. Its end then follows immediately. */
    public final boolean isLate;

    /** Decodes the event at {@code offset} in {@code fields}, in the layout of gesture_early_queue.h. */
    GestureEvent(double[] fields, int offset, List<String> labels) {
        boolean isEnd = fields[offset] != 0;
        outcome = isEnd ? Outcome.values()[(int) fields[offset + 1] - 1] : null;
        label = labels.get((int) fields[offset + 2]);
        confidence = (float) fields[offset + 3];
        timeMs = Math.round(fields[offset + 4]);
        startMs = Math.round(fields[offset + 5]);
        isLate = fields[offset + 6] != 0;
    }

    @Override
    public String toString() {
        return label + ", " + (outcome == null ? "commit" : outcome) + " at " + timeMs + " ms";
    }
}
