"""Configures TensorFlow's logging, XLA cache and threads for training."""

import os
from contextlib import suppress
from importlib.metadata import version

from gesture_early.utils.output_capture import capture_output

_XLA_CACHE_SIZE = 60


def prepare_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with suppress(OSError):  # without a writable cache, XLA compiles on every run
        os.environ.setdefault("TF_XLA_FLAGS", f'--tf_xla_persistent_cache_directory="{_prepare_xla_cache()}"')
    with capture_output():
        import tensorflow as tf

    # The matrices are too small to parallelize, and one thread makes results independent of core count.
    with suppress(RuntimeError):  # raised if TensorFlow is already initialized
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)


def _prepare_xla_cache() -> str:
    """Returns the XLA cache directory for this TensorFlow version and CPU, after evicting old entries."""
    from llvmlite.binding import get_host_cpu_name
    from platformdirs import user_cache_path

    directory = user_cache_path("gesture-early") / f"xla-{version('tensorflow')}-{get_host_cpu_name()}"
    directory.mkdir(parents=True, exist_ok=True)
    if not os.access(directory, os.W_OK):
        raise PermissionError(directory)
    for path in sorted(directory.iterdir(), key=os.path.getmtime)[:-_XLA_CACHE_SIZE]:
        path.unlink()
    return directory.as_posix()
