"""No sequence of actions, lost responses and restarts loses or relabels a saved drawing."""

import asyncio
import json
from dataclasses import dataclass, field
from random import Random

import pytest

from gesture_early.studio.project import Project
from gesture_early.studio.server import make_app

NAMES = ["a", "b", "../é"]


async def post_json(app, path, body):
    messages, headers = [], [(b"host", b"localhost"), (b"content-type", b"application/json")]
    headers.append((b"authorization", b"Bearer secret"))

    async def receive():
        return {"type": "http.request", "body": json.dumps(body).encode()}

    async def send(message):
        messages.append(message)

    scope = {
        "type": "http",
        "method": "POST",
        "path": f"/api/{path}",
        "query_string": b"",
        "headers": headers,
    }
    await app(scope, receive, send)
    return messages[0]["status"], json.loads(messages[1]["body"])


@dataclass(eq=False)
class Gesture:
    """The expected state of a gesture, whose identity survives renames. Drawings are integer IDs."""

    drawings: set = field(default_factory=set)
    deleted: dict = field(default_factory=dict)
    """Drawing ID by deletion name."""

    def merge_gesture(self, other):
        self.drawings |= other.drawings
        self.deleted |= other.deleted


class SimulatedUser:
    """Performs random API actions and tracks the studio's expected state."""

    def __init__(self, directory, seed):
        self.directory, self.rng = directory, Random(seed)
        self.gestures = {None: Gesture()}  # None is the background
        self.deleted_gestures, self.requests, self.files, self.deletions = {}, [], {}, []
        self.reset_app()

    def run_random_action(self):
        common = [self.add_drawing, self.delete_drawing, self.rename_gesture, self.restore_deletion]
        rare = [self.add_gesture, self.delete_gesture, self.send_duplicate_drawing, self.reset_app]
        self.rng.choice(2 * common + rare)()

    def post_request(self, path, expected=200, **body):
        status, response = asyncio.run(post_json(self.app, path, body))
        assert status == expected, response
        return response

    def reset_app(self):
        self.app = make_app(Project(self.directory), [], "secret")

    def add_gesture(self):
        name = self.rng.choice(NAMES)
        self.post_request("gestures/add", name=name)
        self.gestures.setdefault(name, Gesture())

    def add_drawing(self):
        label, drawing_id = self.rng.choice([None, *NAMES]), len(self.files) + 1
        self.requests.append(
            {"label": label, "key": f"{drawing_id:012}", "strokes": [[[drawing_id, 0, 0], [0, 50, 9]]]}
        )
        self.files[drawing_id] = self.post_request("ink/add", **self.requests[-1])
        self.gestures.setdefault(label, Gesture()).drawings.add(drawing_id)

    def send_duplicate_drawing(self):
        self.post_request("ink/add", **self.rng.choice(self.requests))

    def delete_drawing(self):
        drawing_id = self.rng.choice(list(self.files))
        owner = next((gesture for gesture in self.gestures.values() if drawing_id in gesture.drawings), None)
        deletion = self.post_request("ink/delete", 200 if owner else 400, file=self.files[drawing_id])
        if owner:
            owner.drawings.remove(drawing_id)
            owner.deleted[deletion] = drawing_id
            self.deletions.append(deletion)

    def delete_gesture(self):
        label = self.rng.choice(NAMES)
        deletion = self.post_request("gestures/delete", 200 if label in self.gestures else 400, label=label)
        if label in self.gestures:
            self.deleted_gestures[deletion] = label, self.gestures.pop(label)
            self.deletions.append(deletion)

    def rename_gesture(self):
        (label, name), merge = self.rng.choices(NAMES, k=2), self.rng.random() < 0.5
        has_conflict = name != label and name in self.gestures and not merge
        status = 400 if label not in self.gestures else 409 if has_conflict else 200
        self.post_request("gestures/rename", status, label=label, name=name, merge=merge)
        if status == 200:
            renamed = self.gestures.pop(label)
            self.gestures.setdefault(name, Gesture()).merge_gesture(renamed)

    def restore_deletion(self):
        deletion, merge, status = self.rng.choice(self.deletions), self.rng.random() < 0.5, 200
        if owner := next(
            (gesture for gesture in self.gestures.values() if deletion in gesture.deleted), None
        ):
            owner.drawings.add(owner.deleted.pop(deletion))
        elif deletion not in self.deleted_gestures:
            status = 400
        elif self.deleted_gestures[deletion][0] in self.gestures and not merge:
            status = 409
        else:
            label, gesture = self.deleted_gestures.pop(deletion)
            self.gestures.setdefault(label, Gesture()).merge_gesture(gesture)
        self.post_request("deleted/restore", status, deletion=deletion, merge=merge)

    def assert_drawings_match(self):
        assert {None, *Project(self.directory).get_samples_by_label()} == set(self.gestures)
        for label, gesture in self.gestures.items():
            tiles = self.post_request("ink/list", label=label, count=99)
            assert sorted(tile["thumbnail"][0][0][0] for tile in tiles) == sorted(gesture.drawings)

    def assert_deletions_match(self):
        expected = {
            name: (label, len(gesture.drawings)) for name, (label, gesture) in self.deleted_gestures.items()
        }
        expected |= {name: (label, 1) for label, gesture in self.gestures.items() for name in gesture.deleted}
        rows = self.post_request("deleted/list", count=99)
        assert {row["deletion"]: (row["label"], row["count"]) for row in rows} == expected
        assert len(list(self.directory.rglob("*.jsonl"))) == len(self.files)


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_actions_loses_or_relabels_a_drawing(tmp_path, seed):
    user = SimulatedUser(tmp_path, seed)
    user.add_drawing()
    user.delete_drawing()
    for _ in range(100):
        user.run_random_action()
        user.assert_drawings_match()
        user.assert_deletions_match()
