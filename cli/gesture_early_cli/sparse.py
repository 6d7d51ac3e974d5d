import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import check_output
from gesture_early.utils.locks import lock_file
from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument

if TYPE_CHECKING:
    from gesture_early.sparse import Dictionary

_lexicon_option = click.option(
    "--lexicon",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Choose only among the labels in this text file, one a line.",
)


@click.group("sparse")
def command() -> None:
    """Recognise finished ink with a dictionary of samples, without training."""


@command.command()
@shared.add_data_argument
@click.option("--out", type=shared.FILE, required=True, help="The dictionary file to write.")
@click.option(
    "--features",
    type=click.Choice(["auto", "character", "word"]),
    default="auto",
    help="By default they are chosen from the data. Gestures count as characters.",
)
@click.option("--solver", type=click.Choice(["omp", "lars"]), help="How samples are coded.  [default: omp]")
@click.option("--sparsity", type=int, help="K, the most atoms in a code.  [default: 11]")
@click.option("--shortlist", type=int, help="Code over this many nearest atoms; 0 is all.  [default: 48]")
@click.option("--signed", is_flag=True, help="Let atoms enter a code to subtract from a sample.")
@click.option("--atoms-per-class", type=click.IntRange(1), help="Learn this many atoms a class with K-SVD.")
@shared.seed_option
def fit(
    data: DataArgument, out: Path, features: Any, atoms_per_class: int | None, seed: int, **options: Any
) -> None:
    """Build a dictionary from the labelled samples in DATA."""
    from gesture_early.sparse import Coding, fit_dictionary
    from gesture_early.sparse.fitting import extract_samples
    from gesture_early.sparse.serialization import DICTIONARY

    data.check_outputs(out)
    check_output(out, DICTIONARY)
    options["positive"] = not options.pop("signed")
    coding = Coding(**{name: value for name, value in options.items() if value is not None})
    samples = extract_samples(data.read())
    _save_dictionary(fit_dictionary(samples, features, coding, atoms_per_class, seed), out)


@command.command()
@click.argument("file", type=shared.FILE)
@shared.add_data_argument
@click.option("--label", help="Give every recording in DATA this label.")
@click.option("--out", type=shared.FILE, help="Write the result here and leave FILE as it is.")
def add(file: Path, data: DataArgument, label: str | None, out: Path | None) -> None:
    """Add the samples in DATA, of known or new classes, to the dictionary FILE."""
    from gesture_early.sparse import Dictionary
    from gesture_early.sparse.fitting import add_samples, extract_samples

    data.check_outputs(out or file)
    samples = extract_samples(data.read(), label)
    with lock_file(out or file):  # or a concurrent `add` would overwrite this one's samples
        dictionary = Dictionary.load(file)
        add_samples(dictionary, samples)
        _save_dictionary(dictionary, out or file)


@command.command()
@click.argument("file", type=shared.FILE)
@shared.add_data_argument
@shared.option_with_default("--n-best", type=click.IntRange(0), default=3, help="Candidates to list.")
@click.option(
    "--explain", type=shared.FILE, help="Draw why, for the first 20 samples, in this .png, .svg or .pdf."
)
@_lexicon_option
def predict(
    file: Path, data: DataArgument, n_best: int, explain: Path | None, lexicon: TextIO | None
) -> None:
    """Print one JSON line for each recording in DATA: label, confidence and rejected."""
    from gesture_early.sparse.explanation import save_explanation

    dictionary = _load_dictionary(file, lexicon)
    samples = data.read()
    if explain:
        save_explanation(dictionary, [sample.strokes for sample in samples], explain)
    for prediction in dictionary.classify_all(samples, n_best):
        click.echo(json.dumps(asdict(prediction, dict_factory=_round_floats)))


@command.command()
@click.argument("file", type=shared.FILE)
@shared.add_data_argument
@shared.json_option
@_lexicon_option
def evaluate(file: Path, data: DataArgument, as_json: bool, lexicon: TextIO | None) -> None:
    """Report the error and time of the dictionary FILE on the labelled samples in DATA."""
    from gesture_early.sparse import evaluation
    from gesture_early.sparse.fitting import extract_samples

    result = evaluation.evaluate(_load_dictionary(file, lexicon), extract_samples(data.read()))
    click.echo(json.dumps(asdict(result, dict_factory=_round_floats)) if as_json else str(result))


def _load_dictionary(path: Path, lexicon: TextIO | None) -> Dictionary:
    """Loads the dictionary, restricted to the labels in `lexicon` (one per line) if given."""
    from gesture_early.data.readers.source import normalize_name
    from gesture_early.sparse import Dictionary

    dictionary = Dictionary.load(path)
    if lexicon is None:
        return dictionary
    try:
        return dictionary.only(filter(None, (normalize_name(line.strip(), "label") for line in lexicon)))
    except ValueError as error:
        raise InputError(f"{lexicon.name}: {error}") from None


def _save_dictionary(dictionary: Dictionary, path: Path) -> None:
    dictionary.save(path)
    counts = f"{len(dictionary.labels)} classes, {len(dictionary)} atoms"
    click.echo(f"Wrote {path}: {counts}, {dictionary.variant} features.", err=True)


def _round_floats(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in fields}
