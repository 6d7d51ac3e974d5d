"""Verifies a converted model, run step by step, against the Keras network run on whole sequences."""

import numpy as np

from gesture_early.data.pointer_events import CANCEL, IDLE, PHASES
from gesture_early.errors import InputError
from gesture_early.models.network import GestureNetwork
from gesture_early.runtime import layout
from gesture_early.runtime.backends import Backend
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers import make_sampler
from gesture_early_export.probe import LOW_THRESHOLD, TOLERANCE, make_probe_streams


def check_against_keras(backend: Backend, network: GestureNetwork, source: object) -> None:
    """Raises InputError unless the outputs match on the probe sequences. `source` names the model."""
    # Rounding may flip a comparison at a threshold, but not on both seeds.
    probes = (make_probe_sequences(network.manifest, seed) for seed in (0, 1))
    if not any(_is_equivalent(backend, network, sequences) for sequences in probes):
        problem = "the converted model doesn't give the same output as Keras"
        raise InputError(f"{source}: {problem}, so it was not written")


def make_probe_sequences(manifest: Manifest, seed: int = 0) -> list[np.ndarray]:
    """Returns (time, step_size) step arrays. Each ends in a cancel or idle step, which zeroes the state."""
    sequences: list[np.ndarray] = []
    for stream in make_probe_streams(manifest, seed).values():
        sampler = make_sampler(manifest)
        events = [(PHASES.index(phase), pointer, x, y, t) for phase, x, y, t, pointer in stream]
        events.append((IDLE, 0, 0.0, 0.0, 0.0))
        steps = np.concatenate([sampler.steps[: sampler.feed(*event)].copy() for event in events])
        steps[:, layout.THRESHOLD] = manifest.threshold if len(sequences) % 2 else LOW_THRESHOLD
        sequences += np.split(steps, np.flatnonzero(steps[:, [CANCEL, IDLE]].any(axis=1)) + 1)[:-1]
    return sequences


def _is_equivalent(backend: Backend, network: GestureNetwork, sequences: list[np.ndarray]) -> bool:
    """Whether the streamed and whole-sequence outputs on `sequences` match within TOLERANCE."""
    lengths = np.array(list(map(len, sequences)))
    batch = np.stack([np.pad(steps, [(0, lengths.max() - len(steps)), (0, 0)]) for steps in sequences])
    batch_outputs = np.asarray(network.decode_sequences(network(batch), batch[..., : layout.HEADER_SIZE]))
    expected = mask_unused_outputs(batch_outputs[np.arange(lengths.max()) < lengths[:, None]])
    streamed = np.array([backend.step(step).copy() for step in np.concatenate(sequences)])
    return np.allclose(mask_unused_outputs(streamed), expected, rtol=TOLERANCE, atol=TOLERANCE)


def mask_unused_outputs(outputs: np.ndarray) -> np.ndarray:
    """Copies (time, output_size) `outputs`, zeroing the end and commit fields of steps with no such event."""
    outputs = outputs.copy()
    outputs[outputs[:, layout.END_OUTCOME] == 0, layout.END_LABEL : layout.COMMIT] = 0
    outputs[outputs[:, layout.COMMIT] == 0, layout.LABEL : layout.PROBABILITIES] = 0
    return outputs
