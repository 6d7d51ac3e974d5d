"""Indices and values of a model file's `step` input and `output`. See docs/model-file.md."""

# `step` starts with one flag for each of down, move, up, cancel and idle, in that order.
THRESHOLD = 5
HEADER_SIZE = 6

# In the `fast` preset a row for each contact follows: x, y, dx, dy and 1. The unit is the step length.
CONTACT_ROWS = 5
CONTACT_SIZE = 5
# The last value is the time since the previous step, in ms.
DURATION = HEADER_SIZE + CONTACT_ROWS * CONTACT_SIZE
STEP_SIZE = DURATION + 1
DURATION_RANGE_MS = (1.0, 1000.0)
"""The network clips durations to this range."""

# Indices of `output`. One step may end the open commit and make the next, in that order.
END_OUTCOME, END_LABEL, END_CONFIDENCE, COMMIT, LABEL, CONFIDENCE, AGE, PROBABILITIES = range(8)

# Values of END_OUTCOME.
NO_END, CONFIRMED, REVISED, CANCELLED = range(4)

# Values of COMMIT, or 0 for none. CONFIRMED_COMMIT is classified only as the gesture ends, and LATE_COMMIT
# only after the next gesture has begun. Both are confirmed in the same step.
OPEN_COMMIT, CONFIRMED_COMMIT, LATE_COMMIT = 1, 2, 3
