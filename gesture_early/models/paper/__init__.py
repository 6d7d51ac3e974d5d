"""The `paper` preset: the published network and its decision rule."""
