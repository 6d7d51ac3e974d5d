"""Made the folder 0.1.0 beside this file. It runs only with release 0.1.0 (commit d4226ec) installed.

The fixtures stand for what users have stored, so never make them anew to get a test to pass.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from gesture_early.ink.builtin import builtin_samples
from gesture_early.ink.writing import to_json_line
from gesture_early.model.store import load_network
from gesture_early.studio.project import Project

FOLDER = Path(__file__).with_name("0.1.0")
LABELS = ("check", "circle", "zigzag", "pinch")


def command(line):
    arguments = [sys.executable, "-P", "-m", "gesture_early_cli", *line.split()]
    return subprocess.run(arguments, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout


def keep(name, line):
    (FOLDER / "results" / name).write_bytes(command(line))


def write_ink(name, samples):
    (FOLDER / name).write_text("".join(map(to_json_line, samples)))


def keep_heads(model):
    network = load_network(FOLDER / model)
    golden = json.loads((FOLDER / model / "golden.json").read_text())
    steps = np.array([step for call in golden["cases"][0]["calls"] for step in call["steps"]][:60], "float32")
    heads = {name: np.asarray(head[0]) for name, head in network(steps[None]).items()}
    np.savez_compressed(FOLDER / "results" / f"{model}-heads.npz", steps=steps, **heads)


def make_studio(samples, new_shape, scribble):
    project = Project(FOLDER / "studio")
    for name in (*LABELS, "étoile", "not drawn yet"):
        project.add_gesture(name)
    for sample in samples:
        project.ink.add(replace(sample, writer=None))
    project.ink.add(replace(scribble, label=None, writer=None))
    project.ink.delete(project.ink.of_gesture("check")[:1])
    project.model_folder.mkdir()
    for name in ("model.keras", "model.onnx"):
        shutil.copy(FOLDER / "fast" / name, project.model_folder)
    project.note(trained_on=project.ingredients(project.ink.drawings()))
    project.ink.add(replace(new_shape, label="étoile", writer=None), is_taught=True)


def main():
    (FOLDER / "results").mkdir(parents=True)
    everything = [
        replace(each, strokes=tuple(s.round(1) for s in each.strokes)) for each in builtin_samples()
    ]
    of_label = {
        label: [each for each in everything if each.label == label] for label in (*LABELS, "star", "heart")
    }
    write_ink("train.jsonl", [each for label in LABELS for each in of_label[label][:60]])
    write_ink("few.jsonl", [each for label in LABELS for each in of_label[label][:15:3]])
    write_ink("samples.jsonl", [each for label in LABELS for each in of_label[label][60:72:3]])
    command("train train.jsonl --out fast --set width=16 --set frames=1500000")
    command(
        "train train.jsonl --out paper --preset paper --join lifted --set frames=100000 "
        "--set filters=8 --set dense_units=16 --set learning_rate=0.004"
    )
    for model in ("fast", "paper"):
        command(f"export {model} --format tflite --golden {model}/golden.json")
        for format in ("onnx", "tflite"):
            keep(f"{model}-{format}.jsonl", f"run {model}/model.{format} samples.jsonl")
        keep_heads(model)
    command("sparse fit few.jsonl --out dictionary.npz")
    keep("dictionary.jsonl", "sparse predict dictionary.npz samples.jsonl")
    keep("evaluation.json", "evaluate fast samples.jsonl --json")
    make_studio(
        [each for label in LABELS for each in of_label[label][:2]], of_label["star"][0], of_label["heart"][0]
    )
    for name in ("train.jsonl", "few.jsonl", "paper/golden.json"):
        (FOLDER / name).unlink()


if __name__ == "__main__":
    main()
