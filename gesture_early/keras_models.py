"""Import this module to let `keras.saving.load_model` open a model.keras of any preset.

Keras finds each network class by its registered name, and ignores the module path stored in the file.
"""

from gesture_early.errors import require_extra

require_extra("train", "Loading model.keras")

import gesture_early.models.serialization  # noqa: E402, F401
