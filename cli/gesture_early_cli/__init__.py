"""The gesture-early command. Commands import lazily, to keep --help fast."""
