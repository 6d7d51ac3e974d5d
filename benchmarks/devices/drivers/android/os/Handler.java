package android.os;

import java.util.ArrayList;
import java.util.List;

/** A timer queue whose clock the driver sets. */
public class Handler {
    private record Timer(Runnable action, long due) {}

    private static final List<Timer> timers = new ArrayList<>();
    private static long now;

    public Handler(Looper looper) {}

    public boolean postDelayed(Runnable action, long delayMs) { return timers.add(new Timer(action, now + delayMs)); }
    public void removeCallbacks(Runnable action) { timers.removeIf(timer -> timer.action() == action); }

    /** Sets the clock, without running due timers. */
    public static void setClock(long timeMs) { now = timeMs; }

    /** Sets the clock, runs the due timers, and returns whether there were any. */
    public static boolean advanceTo(long timeMs) {
        now = timeMs;
        List<Timer> due = timers.stream().filter(timer -> timer.due() <= now).toList();
        timers.removeAll(due);
        due.forEach(timer -> timer.action().run());
        return !due.isEmpty();
    }
}
