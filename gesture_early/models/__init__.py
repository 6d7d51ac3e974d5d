"""The Keras models: layers, the two presets, their losses and their decision rules."""
