from gesture_early.training.model_directory import STAGING_NAME, install_staged_files


def install_fake_model(directory, text):
    (directory / STAGING_NAME).mkdir()
    for name in ("model.keras", "model.onnx"):
        (directory / STAGING_NAME / name).write_text(text)
    return install_staged_files(directory)


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if path.is_file()}


def test_previous_models_are_backed_up_and_user_files_are_untouched(tmp_path):
    assert install_fake_model(tmp_path, "first") is None
    (tmp_path / "model.tflite").write_text("first")
    (tmp_path / "notes.txt").write_text("mine")
    backups = [install_fake_model(tmp_path, "second"), install_fake_model(tmp_path, "third")]
    assert read_files(tmp_path) == {"model.keras": "third", "model.onnx": "third", "notes.txt": "mine"}
    assert read_files(backups[0]) == dict.fromkeys(["model.keras", "model.onnx", "model.tflite"], "first")
    assert read_files(backups[1]) == dict.fromkeys(["model.keras", "model.onnx"], "second")


def test_packages_and_variants_stay_and_are_reported_as_stale(tmp_path, caplog):
    install_fake_model(tmp_path, "first")
    assert not caplog.text
    names = ["web/gesture-early.js", "c/gesture_early.h", "android/src/main/cpp/gesture_early.h"]
    paths = [tmp_path / name for name in [*names, "model-caution-0.9.onnx", "model-int8.tflite"]]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("first")
    install_fake_model(tmp_path, "second")
    assert {path.read_text() for path in paths} == {"first"}
    stale_paths = [tmp_path / "web", tmp_path / "c", tmp_path / "android", *paths[3:]]
    assert f"a previous model: {', '.join(map(str, stale_paths))}." in caplog.text


def test_a_user_file_with_a_reserved_name_is_archived(tmp_path):
    (tmp_path / "verdict.json").write_text("user")
    assert read_files(install_fake_model(tmp_path, "first")) == {"verdict.json": "user"}
