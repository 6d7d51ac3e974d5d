"""Generated the directory 0.2.0 beside this file. It runs only with release 0.2.0 (commit 8c79ccb) installed.

The fixtures represent files that users have stored, so never regenerate them to make a test pass.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from gesture_early import Recognizer
from gesture_early.ink.builtin import builtin_samples
from gesture_early.ink.writing import to_json_line
from gesture_early.model.store import load_network
from gesture_early.studio.project import Project

OUTPUT_DIRECTORY = Path(__file__).resolve().with_name("0.2.0")
LABELS = ("check", "circle", "zigzag", "pinch")
LEARNED_LABELS = ("star", "heart")


def run_command(line):
    arguments = [sys.executable, "-P", "-m", "gesture_early_cli", *line.split()]
    return subprocess.run(arguments, cwd=OUTPUT_DIRECTORY, check=True, stdout=subprocess.PIPE).stdout


def save_result(name, line):
    (OUTPUT_DIRECTORY / "results" / name).write_bytes(run_command(line))


def write_samples(name, samples):
    (OUTPUT_DIRECTORY / name).write_text("".join(map(to_json_line, samples)))


def save_heads(model):
    golden = json.loads((OUTPUT_DIRECTORY / model / "golden.json").read_text())
    steps = np.array([step for call in golden["cases"][0]["calls"] for step in call["steps"]][:60], "float32")
    heads = load_network(OUTPUT_DIRECTORY / model)(steps[None])
    arrays = {name: np.asarray(head[0]) for name, head in heads.items()}
    np.savez_compressed(OUTPUT_DIRECTORY / "results" / f"{model}-heads.npz", steps=steps, **arrays)


def make_models():
    run_command("train train.jsonl --out fast --set width=16 --set frames=1500000")
    run_command(
        "train train.jsonl --out paper --preset paper --join lifted --set frames=100000 "
        "--set filters=8 --set dense_units=16 --set learning_rate=0.004"
    )
    for model in ("fast", "paper"):
        run_command(f"export {model} --format tflite --golden {model}/golden.json")
        for format in ("onnx", "tflite"):
            save_result(f"{model}-{format}.jsonl", f"run {model}/model.{format} samples.jsonl")
        save_heads(model)
    save_result("evaluation.json", "evaluate fast samples.jsonl --json")


def make_dictionaries(samples_by_label):
    run_command("sparse fit few.jsonl --out dictionary.npz")
    save_result("dictionary.jsonl", "sparse predict dictionary.npz samples.jsonl")
    recognizer = Recognizer(OUTPUT_DIRECTORY / "fast")
    for label in LEARNED_LABELS:
        for sample in samples_by_label[label][:3]:
            recognizer.learn(label, sample)
    recognizer.save_dictionary(OUTPUT_DIRECTORY / "learned.npz")
    write_samples(
        "learned-samples.jsonl", [s for label in LEARNED_LABELS for s in samples_by_label[label][3:13]]
    )
    save_result("learned.jsonl", "run fast learned-samples.jsonl --dictionary learned.npz")


def make_studio(samples_by_label):
    project = Project(OUTPUT_DIRECTORY / "studio")
    for name in (*LABELS, "étoile", "not drawn yet", "deleted"):
        project.add_gesture(name)
    for sample in (sample for label in LABELS for sample in samples_by_label[label][:2]):
        project.ink.add(replace(sample, writer=None))
    heart, other_heart = samples_by_label["heart"][:2]
    project.ink.add(replace(heart, label=None, writer=None))
    project.ink.add(replace(other_heart, label="deleted", writer=None))
    project.delete_drawing(project.ink.of_gesture("check")[0].file)
    project.delete_gesture("deleted")
    project.model_folder.mkdir()
    for name in ("model.keras", "model.onnx", "verdict.json", "evidence.npz"):
        shutil.copy(OUTPUT_DIRECTORY / "fast" / name, project.model_folder)
    project.note(trained_on=project.ingredients(project.ink.drawings()))
    project.ink.add(replace(samples_by_label["star"][0], label="étoile", writer=None), is_taught=True)


def main():
    (OUTPUT_DIRECTORY / "results").mkdir(parents=True)
    samples = [replace(s, strokes=tuple(stroke.round(1) for stroke in s.strokes)) for s in builtin_samples()]
    by_label = {label: [s for s in samples if s.label == label] for label in (*LABELS, *LEARNED_LABELS)}
    write_samples("train.jsonl", [sample for label in LABELS for sample in by_label[label][:60]])
    write_samples("few.jsonl", [sample for label in LABELS for sample in by_label[label][:15:3]])
    write_samples("samples.jsonl", [sample for label in LABELS for sample in by_label[label][60:72:3]])
    make_models()
    make_dictionaries(by_label)
    make_studio(by_label)
    for name in ("train.jsonl", "few.jsonl", "paper/golden.json"):
        (OUTPUT_DIRECTORY / name).unlink()


if __name__ == "__main__":
    main()
