package android.view;

public final class MotionEvent {
    public static final int ACTION_DOWN = 0, ACTION_UP = 1, ACTION_MOVE = 2, ACTION_CANCEL = 3;
    public static final int ACTION_POINTER_DOWN = 5, ACTION_POINTER_UP = 6;
    public static final int TOOL_TYPE_MOUSE = 3, BUTTON_PRIMARY = 1;

    public int action, actionIndex, flags, buttons;
    public int[] ids, tools;
    /** By sample, oldest first, and then by pointer. The last sample is the current one. */
    public float[][] xs, ys;
    public long[] times;

    public int getActionMasked() { return action; }
    public int getActionIndex() { return actionIndex; }
    public int getFlags() { return flags; }
    public int getButtonState() { return buttons; }
    public int getPointerCount() { return ids.length; }
    public int getPointerId(int index) { return ids[index]; }
    public int getToolType(int index) { return tools[index]; }
    public int getHistorySize() { return times.length - 1; }
    public long getHistoricalEventTime(int sample) { return times[sample]; }
    public float getHistoricalX(int index, int sample) { return xs[sample][index]; }
    public float getHistoricalY(int index, int sample) { return ys[sample][index]; }
    public long getEventTime() { return times[getHistorySize()]; }
    public float getX(int index) { return xs[getHistorySize()][index]; }
    public float getY(int index) { return ys[getHistorySize()][index]; }
}
