import json

import pytest

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.writer import write_recordings
from gesture_early.errors import InputError
from gesture_early.studio.project import Project


def make_sample(label, x=50):
    return Recording(make_strokes([[[0, 0, 0], [x, 10, 16]]]), label)


def count_samples(project):
    return {label: len(samples) for label, samples in project.get_samples_by_label().items()}


def mark_as_trained(project):
    project.model_directory.mkdir(exist_ok=True)
    (project.model_directory / "model.onnx").touch()
    project.update_metadata(trained_on=project.get_training_digests(project.store.list_drawings()))


def test_gesture_names_are_normalized_and_persist_in_order(tmp_path):
    project = Project(tmp_path)
    for name in ("zed", " cafe\u0301 ", "caf\xe9"):
        project.add_gesture(name)
    assert list(Project(tmp_path).get_samples_by_label()) == ["zed", "caf\xe9"]
    with pytest.raises(InputError, match="needs a name"):
        project.add_gesture("  ")


def test_project_reopens_with_an_imported_whitespace_label(tmp_path):
    write_recordings(tmp_path / "samples" / "space.jsonl", [make_sample(" ")])
    Project(tmp_path).add_gesture("a")
    assert count_samples(Project(tmp_path)) == {" ": 1, "a": 0}


def test_restore_does_not_overwrite_files(tmp_path):
    project, user_file = Project(tmp_path), tmp_path / "samples" / "mine.jsonl"
    write_recordings(user_file, [make_sample("a")])
    deletion = project.delete_drawing("samples/mine.jsonl")
    write_recordings(user_file, [make_sample("b")])
    project.restore_deletion(deletion)
    assert count_samples(project) == {"a": 1, "b": 1}


def test_release_0_1_0_deletions_can_be_restored(tmp_path):
    write_recordings(tmp_path / "samples" / "0.jsonl", [make_sample("kept")])
    for number, label in enumerate(["kept", "gone", "gone", None], 1):
        subdirectory = "samples" if label else "background"
        write_recordings(tmp_path / "deleted" / subdirectory / f"{number}.jsonl", [make_sample(label)])
    Project(tmp_path).rename_gesture("kept", "renamed")
    project = Project(tmp_path)
    deletions = project.trash.list_deletions()
    assert {(deletion.label, len(deletion.drawings)) for deletion in deletions} == {
        ("renamed", 1),
        ("gone", 2),
        (None, 1),
    }
    for deletion in deletions:
        project.restore_deletion(deletion.directory.name)
    assert count_samples(project) == {"renamed": 2, "gone": 2}
    assert len(project.store.find_by_label(None)) == 1


def test_multi_recording_file_is_read_only(tmp_path):
    user_file = tmp_path / "samples" / "mine.jsonl"
    write_recordings(user_file, [make_sample("a"), make_sample("b")])
    project, before = Project(tmp_path), user_file.read_bytes()
    assert count_samples(project) == {"a": 1, "b": 1}
    for change in (lambda: project.delete_gesture("a"), lambda: project.rename_gesture("a", "c")):
        with pytest.raises(InputError, match=r"mine\.jsonl"):
            change()
    assert user_file.read_bytes() == before


def test_any_data_change_requires_training(tmp_path):
    project = Project(tmp_path)
    assert not project.is_model_stale()
    project.store.add_recording(make_sample("a"))
    assert project.is_model_stale()
    changes = [
        lambda: project.store.add_recording(make_sample("b")),
        lambda: project.store.add_recording(make_sample(None)),
        lambda: project.rename_gesture("a", "c"),
        lambda: project.delete_gesture("b"),
        lambda: project.update_metadata(includes_builtin=True),
    ]
    for change in changes:
        mark_as_trained(project)
        assert not Project(tmp_path).is_model_stale()
        change()
        assert project.is_model_stale()


def test_enrolled_sample_is_pending_until_trained(tmp_path):
    project = Project(tmp_path)
    project.store.add_recording(make_sample("a"))
    project.store.add_recording(make_sample("b"), is_enrolled=True)
    assert [drawing.recording.label for drawing in project.get_pending_enrollments()] == ["b"]
    mark_as_trained(project)
    assert project.get_pending_enrollments() == []


def test_training_one_gesture_requires_builtin_gestures(tmp_path):
    project = Project(tmp_path)
    project.store.add_recording(make_sample("a"))
    project.add_gesture("empty")
    assert "two gestures" in project.get_training_error()
    project.update_metadata(includes_builtin=True)
    assert project.get_training_error() is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "corrupt"),
        ('{"format_version": 1, "names": [1]}', "corrupt"),
        (json.dumps({"format_version": 2}), "later"),
        (json.dumps({"format_version": 2, "new_field": 1}), "later"),
    ],
)
def test_invalid_metadata_raises_with_cause(tmp_path, text, cause):
    (tmp_path / "studio.json").write_text(text)
    with pytest.raises(InputError, match=rf"studio\.json: .*{cause}"):
        Project(tmp_path)
