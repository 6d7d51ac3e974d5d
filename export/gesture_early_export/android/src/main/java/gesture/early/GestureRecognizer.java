package gesture.early;

import android.content.Context;
import android.os.Handler;
import android.os.Looper;
import android.view.MotionEvent;
import android.view.View;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;

/**
 * Classifies each gesture in a view's touch events once, before it ends. Use it on the main thread.
 *
 * <pre>view.setOnTouchListener(new GestureRecognizer(context, listener));</pre>
 */
public final class GestureRecognizer implements View.OnTouchListener {
    public interface Listener {
        /** The early decision. Exactly one {@link #onEnd} follows it. */
        void onCommit(GestureEvent commit);

        /** The outcome of the previous commit. */
        void onEnd(GestureEvent end);
    }

    /** A label, and its probability for the current ink. */
    public static final class Candidate {
        public final String label;
        public final float probability;

        Candidate(String label, float probability) {
            this.label = label;
            this.probability = probability;
        }
    }

    // MotionEvent.FLAG_CANCELED, from Android 13: the pointer-up belongs to a rejected palm.
    private static final int FLAG_CANCELED = 0x20;
    private static final Comparator<Candidate> BY_DESCENDING_PROBABILITY = new Comparator<Candidate>() {
        @Override
        public int compare(Candidate a, Candidate b) {
            return Float.compare(b.probability, a.probability);
        }
    };

    final ByteBuffer memory = NativeRecognizer.createMemory();
    private final List<String> labels = readLabels();
    private final Listener listener;
    private final double pixelsPerDp;
    private final Set<Integer> pressedPointers = new TreeSet<>();
    private final Queue<GestureEvent> pendingEvents = new ArrayDeque<>();
    private final Handler handler = new Handler(Looper.getMainLooper());
    private final Runnable idleTimer = new Runnable() {
        @Override
        public void run() {
            NativeRecognizer.tick(memory, idleDeadlineMs);
            deliver();
        }
    };
    private int[] toolTypes = {};
    private double idleDeadlineMs;
    private boolean isDelivering;

    public GestureRecognizer(Context context, Listener listener) {
        if (listener == null) throw new NullPointerException("listener");
        this.listener = listener;
        pixelsPerDp = context.getResources().getDisplayMetrics().density;
    }

    public List<String> getLabels() {
        return labels;
    }

    /** The candidates by descending probability. The remainder to 1 is the probability of no gesture. */
    public List<Candidate> getCandidates() {
        List<Candidate> candidates = new ArrayList<>();
        float[] probabilities = NativeRecognizer.getProbabilities(memory);
        for (int i = 0; probabilities != null && i < probabilities.length; i++) {
            candidates.add(new Candidate(labels.get(i), probabilities[i]));
        }
        Collections.sort(candidates, BY_DESCENDING_PROBABILITY);
        return candidates;
    }

    /** Overrides the model's default caution: from 0 (earliest) to 1 (fewest errors). */
    public void setCaution(double caution) {
        if (!NativeRecognizer.setCaution(memory, caution)) {
            throw new IllegalArgumentException(
                    "caution must be from 0 to 1, on a calibrated model, got " + caution);
        }
    }

    /** Sets the factor that converts x and y from dp to the model's units. */
    public void setScale(double scale) {
        if (!NativeRecognizer.setScale(memory, scale)) {
            throw new IllegalArgumentException("scale must be a positive number, got " + scale);
        }
    }

    /** Accepts only these tools, such as {@code MotionEvent.TOOL_TYPE_STYLUS}. No arguments accepts all. */
    public void setToolTypes(int... toolTypes) {
        this.toolTypes = toolTypes.clone();
    }

    /** Ends an open commit, clears the state and cancels the idle timer. Call it when the view is detached. */
    public void reset() {
        handler.removeCallbacks(idleTimer);
        pressedPointers.clear();
        NativeRecognizer.reset(memory);
        deliver();
    }

    /** Calls {@link #onTouchEvent}, and prevents a scrolling parent from intercepting the stroke. */
    @Override
    public boolean onTouch(View view, MotionEvent event) {
        boolean isConsumed = onTouchEvent(event);
        if (isConsumed && view.getParent() != null) view.getParent().requestDisallowInterceptTouchEvent(true);
        return isConsumed;
    }

    /** Processes one of a view's touch events. Returns whether it was consumed. */
    public boolean onTouchEvent(MotionEvent event) {
        int action = event.getActionMasked(), index = event.getActionIndex();
        boolean isConsumed = !pressedPointers.isEmpty();
        if (action == MotionEvent.ACTION_DOWN || action == MotionEvent.ACTION_CANCEL) {
            // At ACTION_DOWN, any pointer that is still pressed has lost its pointer-up.
            cancelAllPointers(event.getEventTime());
        }
        if (action == MotionEvent.ACTION_DOWN || action == MotionEvent.ACTION_POINTER_DOWN) {
            if (isDrawingPointer(event, index)) {
                pressedPointers.add(event.getPointerId(index));
                feed(NativeRecognizer.DOWN, event, index);
            }
            isConsumed = !pressedPointers.isEmpty();
        } else if (action == MotionEvent.ACTION_UP || action == MotionEvent.ACTION_POINTER_UP) {
            boolean isCancelled = (event.getFlags() & FLAG_CANCELED) != 0;
            if (pressedPointers.remove(event.getPointerId(index))) {
                feed(isCancelled ? NativeRecognizer.CANCEL : NativeRecognizer.UP, event, index);
            }
        } else if (action == MotionEvent.ACTION_MOVE) {
            feedMoves(event);
        }
        if (isConsumed) {
            idleDeadlineMs = event.getEventTime() + NativeRecognizer.getIdleMs();
            handler.removeCallbacks(idleTimer);
            handler.postDelayed(idleTimer, (long) Math.ceil(NativeRecognizer.getIdleMs()));
        }
        deliver();
        return isConsumed;
    }

    // Whether the pointer at `index` has an allowed tool type and, for a mouse, the primary button.
    private boolean isDrawingPointer(MotionEvent event, int index) {
        int tool = event.getToolType(index), buttons = event.getButtonState();
        if (tool == MotionEvent.TOOL_TYPE_MOUSE && buttons != 0 && (buttons & MotionEvent.BUTTON_PRIMARY) == 0) {
            return false;
        }
        for (int allowedTool : toolTypes) {
            if (tool == allowedTool) return true;
        }
        return toolTypes.length == 0;
    }

    // Feeds all pointers at each historical sample in turn, so that they move together. The recognizer
    // treats a pointer that isn't down as hovering.
    private void feedMoves(MotionEvent event) {
        for (int sample = 0; sample < event.getHistorySize(); sample++) {
            for (int index = 0; index < event.getPointerCount(); index++) {
                float x = event.getHistoricalX(index, sample), y = event.getHistoricalY(index, sample);
                feed(NativeRecognizer.MOVE, x, y, event.getHistoricalEventTime(sample), event.getPointerId(index));
            }
        }
        for (int index = 0; index < event.getPointerCount(); index++) feed(NativeRecognizer.MOVE, event, index);
    }

    private void cancelAllPointers(long timeMs) {
        for (int pointer : pressedPointers) feed(NativeRecognizer.CANCEL, 0, 0, timeMs, pointer);
        pressedPointers.clear();
    }

    private void feed(int phase, MotionEvent event, int index) {
        feed(phase, event.getX(index), event.getY(index), event.getEventTime(), event.getPointerId(index));
    }

    private void feed(int phase, float x, float y, long timeMs, int pointer) {
        NativeRecognizer.feed(memory, phase, x / pixelsPerDp, y / pixelsPerDp, timeMs, pointer);
        collectEvents();
    }

    // Moves the events from the native queue to pendingEvents.
    private void collectEvents() {
        double[] fields = NativeRecognizer.popEvents(memory);
        for (int offset = 0; fields != null && offset < fields.length; offset += NativeRecognizer.EVENT_FIELD_COUNT) {
            pendingEvents.add(new GestureEvent(fields, offset, labels));
        }
    }

    // Dispatches pending events to the listener. Events from a re-entrant call are queued, to preserve order.
    void deliver() {
        collectEvents();
        if (isDelivering) return;
        isDelivering = true;
        try {
            for (GestureEvent event; (event = pendingEvents.poll()) != null; ) {
                if (event.outcome == null) listener.onCommit(event);
                else listener.onEnd(event);
            }
        } finally {
            isDelivering = false;
        }
    }

    private static List<String> readLabels() {
        List<String> labels = new ArrayList<>();
        for (int i = 0; i < NativeRecognizer.getLabelCount(); i++) {
            labels.add(new String(NativeRecognizer.getLabel(i), StandardCharsets.UTF_8));
        }
        return Collections.unmodifiableList(labels);
    }
}
