"""Times `gesture-early convert` and `data`: on public corpora, at ten times the size, and past each limit.

    python -m benchmarks.scale.reading corpora FOLDER...
    python -m benchmarks.scale.reading growth
    python -m benchmarks.scale.reading limits

Each command runs in a new process under a 1 GB cap on its address space. Times are CPU time.
"""

import gzip
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import repeat
from pathlib import Path

import click

_STROKE_POINTS = [(100 + 3 * i, 200 + i * i % 97, 8 * i) for i in range(50)]
_MEGABYTE = 2**20


def _generate_jsonl(sample_count: int) -> Iterable[str]:
    for n in range(sample_count):
        points = [[x + n, y, t] for x, y, t in _STROKE_POINTS]
        yield f'{{"label": "c{n % 20}", "writer": "w{n // 100}", "strokes": [{points}]}}\n'


def _generate_csv(sample_count: int) -> Iterable[str]:
    yield "label,sample,x,y,t\n"
    for n in range(sample_count):
        yield "".join(f"c{n % 20},{n},{x + n},{y},{t + 1000 * n}\n" for x, y, t in _STROKE_POINTS)


def _generate_unipen(sample_count: int) -> Iterable[str]:
    rows = "".join(f"{x} {y}\n" for x, y, _ in _STROKE_POINTS)
    return (f'.SEGMENT CHARACTER {n} OK "c{n % 20}"\n.PEN_DOWN\n{rows}.PEN_UP\n' for n in range(sample_count))


def _generate_inkml(sample_count: int) -> Iterable[str]:
    trace = "<trace>100 200,'3'1," + "3-1," * 47 + "3 1</trace>"
    group = f'<traceGroup><annotation type="truth">c</annotation>{trace}</traceGroup>\n'
    return ["<ink>", *repeat(group, sample_count), "</ink>"]


def _generate_dollar_xml(sample_count: int) -> Iterable[str]:
    points = "".join(f'<Point X="{x}" Y="{y}" T="{t}"/>\n' for x, y, t in _STROKE_POINTS)
    return ["<Gestures>", *repeat(f'<Gesture Name="c01">{points}</Gesture>', sample_count), "</Gestures>"]


_FORMATS: dict[str, Callable[[int], Iterable[str]]] = {
    "a.jsonl": _generate_jsonl,
    "a.csv": _generate_csv,
    "a.dat": _generate_unipen,
    "a.inkml": _generate_inkml,
    "a.xml": _generate_dollar_xml,
}
_SEGMENT = '.SEGMENT C 0 ? "a"\n'
_VIEW = (
    '<traceGroup id="{}"><traceView traceDataRef="{next}"/><traceView traceDataRef="{next}"/></traceGroup>'
)
_VIEWS = "".join(_VIEW.format(n, next=n + 1) for n in range(60))
# (file name, prefix, repeated chunk, repeat count, suffix)
_OVERSIZED_FILES = [
    ("bytes.jsonl.gz", "", " ", 300 * _MEGABYTE, ""),
    ("bytes.csv", "x,y\n", "1,2\n", 70 * _MEGABYTE, ""),
    ("lines.jsonl.gz", "", '{"strokes":[]}\n', 10_000_000, ""),
    ("line.jsonl.gz", "", "{", 255 * _MEGABYTE, ""),
    ("points.jsonl.gz", '{"strokes":[[', "[0,0],", 11_000_000, "[0,0]]]}"),
    ("few-points-over.jsonl", '{"strokes":[[', "[0,0,0],", 2_000_001, "[0,0,0]]]}"),
    ("strokes.jsonl", '{"strokes":[', "[[0,0]],", 1_000_000, "[[0,0]]]}"),
    ("depth.jsonl", '{"strokes":', "[", 1_000_000, ""),
    ("rows.csv.gz", "x,y\n", "1,2\n", 50_000_000, ""),
    ("cells.csv.gz", "x,y\n", ",", 200 * _MEGABYTE, ""),
    ("tags.xml.gz", "<Gesture>", "<Point/>", 8_000_000, ""),
    ("depth.inkml", "<ink>", "<traceGroup>", 500_000, ""),
    ("entities.inkml", "<!DOCTYPE ink [", '<!ENTITY a "&a;&a;">', 100, "]><ink>&a;</ink>"),
    ("points.inkml.gz", "<ink><trace>", "1 2,", 16_000_000, "</trace></ink>"),
    (
        "views.inkml",
        '<ink><annotation type="truth">a</annotation>',
        _VIEWS,
        1,
        '<trace id="60">0 0</trace></ink>',
    ),
    ("keywords.dat.gz", _SEGMENT, ".PEN_UP\n", 8_000_000, ""),
    ("points.dat.gz", _SEGMENT + ".PEN_DOWN\n", "1 2\n", 16_000_000, ""),
    ("bytes.dat.gz", _SEGMENT, " ", 255 * _MEGABYTE, ""),
    ("bytes.xml.gz", "<ink>", " ", 255 * _MEGABYTE, ""),
    ("reuse.dat", ".PEN_DOWN\n" + "1 2\n" * 100_000, _SEGMENT, 100_000, ""),
    ("includes.dat", "", ".INCLUDE includes.dat\n", 1000, ""),
]


def _run_command(directory: Path, *arguments: str) -> tuple[str, str]:
    """Runs the CLI in `directory`. Returns its formatted CPU time, peak memory and last stderr line."""
    process = subprocess.Popen(
        [sys.executable, "-m", "gesture_early_cli", *arguments],
        cwd=directory,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert process.stderr
    messages = process.stderr.read().splitlines() or [""]
    usage = os.wait4(process.pid, 0)[2]
    return f"{usage.ru_utime + usage.ru_stime:5.2f} s {usage.ru_maxrss / 1024:4.0f} MB", messages[-1]


@click.group()
def main() -> None:
    """Times reading."""


@main.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def corpora(paths: tuple[Path, ...]) -> None:
    """Reads each of PATHS in this process."""
    from gesture_early.data.readers import read_recordings

    logging.disable()
    for path in paths:
        start = time.process_time()
        count = len(read_recordings([path]))
        click.echo(f"{path.name:28} {count:7,} recordings {time.process_time() - start:5.2f} s")


@main.command()
def growth() -> None:
    """Runs each command on 1,500 and 15,000 synthetic samples of 50 points."""
    commands = [f"convert {name} --out out.jsonl" for name in _FORMATS]
    commands += ["data show a.jsonl", "data split a.jsonl --train out.jsonl --test test.jsonl"]
    commands += ["data streams a.jsonl --out out.jsonl"]
    for sample_count in (1_500, 15_000):
        with tempfile.TemporaryDirectory() as directory:
            for name, generate in _FORMATS.items():
                with Path(directory, name).open("w") as file:
                    file.writelines(generate(sample_count))
            for command in commands:
                cost, message = _run_command(Path(directory), *command.split())
                click.echo(f"{sample_count:6,} {command.split(' --')[0]:22} {cost}  {message}")


@main.command()
def limits() -> None:
    """Runs `convert` on files that exceed each reader limit."""
    for name, prefix, chunk, count, suffix in _OVERSIZED_FILES:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, name)
            with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
                blocks, remainder = divmod(count, 100_000)
                file.writelines(
                    [prefix, *(repeat(chunk * 100_000, blocks) if blocks else ()), chunk * remainder, suffix]
                )
            cost, message = _run_command(Path(directory), "convert", name, "--out", "out.jsonl")
            click.echo(f"{cost}  {message}")


if __name__ == "__main__":
    main()
