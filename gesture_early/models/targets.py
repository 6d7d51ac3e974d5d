"""The columns of the per-step training targets, an int32 (batch, time, TARGET_SIZE) tensor."""

IGNORED = -1

CLASS = 0
"""The class index. The number of labels denotes background, and IGNORED denotes padding."""
AGE = 1
"""The number of steps since the segment began, from 1."""
REMAINING = 2
"""The number of steps until the segment ends: 0 at its last step."""
FINAL_CLASS = 3
"""The class of the gesture that has just ended."""
SCRIBBLE = 4
"""1 in a scribble that cancels the previous gesture, and otherwise 0."""
IS_IDLE = 5
"""1 at an idle step, and otherwise 0."""
LOSS_WEIGHT = 6
"""The cost of a false commit at this step, in percent of the cost of a misclassified gesture."""
TARGET_SIZE = 7
