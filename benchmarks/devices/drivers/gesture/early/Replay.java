package gesture.early;

import android.content.Context;
import android.os.Handler;
import android.util.DisplayMetrics;
import android.view.MotionEvent;
import android.view.View;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.Set;

/** Runs the calls on standard input as MotionEvents and prints each result. hosts.py describes the line format. */
public final class Replay implements GestureRecognizer.Listener {
    private static final int FLAG_CANCELED = 0x20, FINGER = 1;
    private static final float PIXELS_PER_DP = new DisplayMetrics().density;

    private final PrintWriter out = new PrintWriter(System.out);
    private final GestureRecognizer recognizer = new GestureRecognizer(new Context(), this);
    private final Set<Integer> activePointerIds = new HashSet<>();
    private Iterator<String> tokens;

    public static void main(String[] arguments) throws Exception {
        Replay replay = new Replay();
        if (arguments.length > 0) {
            for (String label : replay.recognizer.getLabels()) {
                System.out.println(HexFormat.of().formatHex(label.getBytes("UTF-8")));
            }
            return;
        }
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(replay::runCall);
        replay.out.flush();
    }

    @Override
    public void onCommit(GestureEvent commit) { printEvent("0 0", commit); }

    @Override
    public void onEnd(GestureEvent end) { printEvent("1 " + (end.outcome.ordinal() + 1), end); }

    private void printEvent(String typeAndOutcome, GestureEvent event) {
        out.print(typeAndOutcome + " " + recognizer.getLabels().indexOf(event.label) + " " + event.confidence + " ");
        out.print(event.timeMs + " " + event.startMs + (event.isLate ? " 1 " : " 0 "));
    }

    private void runCall(String line) {
        tokens = Arrays.asList(line.split(" ")).iterator();
        switch (tokens.next()) {
            case "feed" -> dispatchTouch(readFeed());
            case "motion" -> dispatchTouch(readMotion());
            case "tick" -> advanceClock((long) readNumber());
            case "timer" -> Handler.advanceTo((long) readNumber());
            case "threshold" -> NativeRecognizer.setThreshold(recognizer.memory, readNumber());
            case "caution" -> recognizer.setCaution(readNumber());
            case "scale" -> recognizer.setScale(readNumber());
            case "tools" -> recognizer.setToolTypes((int) readNumber());
            case "reset" -> {
                activePointerIds.clear();
                recognizer.reset();
            }
            default -> throw new IllegalArgumentException(line);
        }
        out.print("|");
        recognizer.getCandidates().stream()
            .sorted(Comparator.comparing(candidate -> recognizer.getLabels().indexOf(candidate.label)))
            .forEach(candidate -> out.print(" " + candidate.probability));
        out.println();
    }

    private double readNumber() { return Double.parseDouble(tokens.next()); }

    private void dispatchTouch(MotionEvent event) {
        Handler.setClock(event.getEventTime());
        recognizer.onTouch(new View(), event);
    }

    // The Java API has no tick method. If no timer is due, this calls the native tick directly.
    private void advanceClock(long timeMs) {
        if (Handler.advanceTo(timeMs)) return;
        NativeRecognizer.tick(recognizer.memory, timeMs);
        recognizer.deliver();
    }

    // Builds a single-pointer event, so that pointers are reported in call order.
    private MotionEvent readFeed() {
        MotionEvent event = new MotionEvent();
        int phase = (int) readNumber();
        event.xs = new float[][] {{(float) readNumber() * PIXELS_PER_DP}};
        event.ys = new float[][] {{(float) readNumber() * PIXELS_PER_DP}};
        event.times = new long[] {(long) readNumber()};
        event.ids = new int[] {(int) readNumber()};
        event.tools = new int[] {FINGER};
        if (phase == NativeRecognizer.MOVE) {
            event.action = MotionEvent.ACTION_MOVE;
        } else if (phase == NativeRecognizer.DOWN) {
            event.action = activePointerIds.isEmpty() ? MotionEvent.ACTION_DOWN : MotionEvent.ACTION_POINTER_DOWN;
            activePointerIds.add(event.ids[0]);
        } else {
            activePointerIds.remove(event.ids[0]);
            boolean isCancel = phase == NativeRecognizer.CANCEL;
            int lastPointerAction = isCancel ? MotionEvent.ACTION_CANCEL : MotionEvent.ACTION_UP;
            event.action = activePointerIds.isEmpty() ? lastPointerAction : MotionEvent.ACTION_POINTER_UP;
            event.flags = isCancel ? FLAG_CANCELED : 0;
        }
        return event;
    }

    // Tokens: action, actionIndex, flags, buttons, pointerCount, sampleCount; each pointer's id and tool type; then
    // for each sample, its time in ms and each pointer's x and y in pixels.
    private MotionEvent readMotion() {
        MotionEvent event = new MotionEvent();
        event.action = (int) readNumber();
        event.actionIndex = (int) readNumber();
        event.flags = (int) readNumber();
        event.buttons = (int) readNumber();
        int pointerCount = (int) readNumber(), sampleCount = (int) readNumber();
        event.ids = new int[pointerCount];
        event.tools = new int[pointerCount];
        event.times = new long[sampleCount];
        event.xs = new float[sampleCount][pointerCount];
        event.ys = new float[sampleCount][pointerCount];
        for (int index = 0; index < pointerCount; index++) {
            event.ids[index] = (int) readNumber();
            event.tools[index] = (int) readNumber();
        }
        for (int sample = 0; sample < sampleCount; sample++) {
            event.times[sample] = (long) readNumber();
            for (int index = 0; index < pointerCount; index++) {
                event.xs[sample][index] = (float) readNumber();
                event.ys[sample][index] = (float) readNumber();
            }
        }
        return event;
    }
}
