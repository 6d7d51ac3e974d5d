"""Unpacks Debian packages into benchmarks/cache with apt, and installs nothing on the system."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

CACHE = Path(__file__).resolve().parents[1] / "cache"


def unpack_packages(
    root: Path, command: Sequence[str], architecture: str | None = None, suite: str | None = None
) -> Path:
    """Runs `apt-get COMMAND` with a private package database, and unpacks the downloads under `root`."""
    if root.exists():
        return root
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as name:
        work_directory = Path(name)
        for subdirectory in ("lists/partial", "archives/partial", "sources"):
            (work_directory / subdirectory).mkdir(parents=True)
        (work_directory / "status").touch()
        settings: dict[str, object] = {
            "Dir::State::Lists": work_directory / "lists",
            "Dir::State::status": work_directory / "status",
            "Dir::Cache": work_directory,
        }
        if architecture:
            settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
        if suite:
            (work_directory / "sources.list").write_text(f"deb {_find_mirror()} {suite} main\n")
            settings |= {
                "Dir::Etc::SourceList": work_directory / "sources.list",
                "Dir::Etc::SourceParts": work_directory / "sources",
            }
        apt_get = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        for arguments in (["update"], command):
            subprocess.run(
                [*apt_get, *arguments], cwd=work_directory / "archives", check=True, capture_output=True
            )
        for package in (work_directory / "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, work_directory / "root"], check=True)
        (work_directory / "root").rename(root)
    return root


def _find_mirror() -> str:
    """Returns the URL of the Debian mirror that apt is configured to use."""
    command = ["apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI)"]
    mirrors = subprocess.check_output(command, text=True).split()
    if mirror := next((url for url in mirrors if url.endswith("/debian/")), None):
        return mirror
    raise FileNotFoundError("apt has no configured source whose URL ends in /debian/")


def fetch_android_jar() -> Path:
    """Downloads Android 6's android.jar and returns its path. Debian 11 is the last to package it."""
    root = unpack_packages(CACHE / "android", ["download", "libandroid-23-java"], suite="bullseye")
    return root / "usr/lib/android-sdk/platforms/android-23/android.jar"
