"""Saves and loads model.keras. Loading builds the network from its manifest, and runs no code."""

import json
import tempfile
import zipfile
from pathlib import Path

from gesture_early.errors import InputError, format_cause
from gesture_early.models.fast.network import FastNetwork
from gesture_early.models.network import GestureNetwork
from gesture_early.models.paper.network import PaperNetwork
from gesture_early.runtime.manifest import Manifest
from gesture_early.utils.atomic_write import write_atomically

NETWORKS = {"fast": FastNetwork, "paper": PaperNetwork}
KERAS_NAME = "model.keras"
MAX_DECOMPRESSED_BYTES = 256 << 20


def build_network(manifest: Manifest) -> GestureNetwork:
    """Builds a network of the manifest's preset, with newly initialised weights."""
    return NETWORKS[manifest.preset](manifest)


def with_manifest(network: GestureNetwork, manifest: Manifest) -> GestureNetwork:
    """Returns a network for `manifest` with a copy of the weights of `network`, and no optimiser."""
    copy = build_network(manifest)
    copy.set_weights(network.get_weights())
    return copy


def save_network(network: GestureNetwork, path: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        temporary_path = Path(directory, KERAS_NAME)
        network.save(temporary_path)
        write_atomically(path, temporary_path.read_bytes())


def load_network(path: Path) -> GestureNetwork:
    """Loads a .keras file, or the one in a model directory."""
    if path.is_dir():
        path = path / KERAS_NAME
    if not path.exists():
        raise InputError(f"{path}: there is no such model. Make one with `gesture-early train`.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DECOMPRESSED_BYTES:
                raise InputError(f"{path}: it decompresses to more than {MAX_DECOMPRESSED_BYTES >> 20} MB")
            config = json.loads(archive.read("config.json"))["config"]
        if "manifest" not in config:
            raise InputError(f"{path}: it has no manifest, so it is not a model from `gesture-early train`")
        manifest = Manifest.from_json(config["manifest"], path)
    except InputError, OSError:
        raise
    except Exception as error:  # zipfile, zlib and json have no common base exception
        cause = format_cause(error)
        raise InputError(f"{path}: it is truncated, or not a Keras archive ({cause})") from error
    try:
        network = build_network(manifest)
        network.load_weights(path)
    except Exception as error:  # nor do h5py and Keras
        raise InputError(
            f"{path}: its weights can't be loaded into the layers of the {manifest.preset!r} preset "
            f"({format_cause(error)})"
        ) from error
    return network
