"""Fitting an encoder, or a trained model, to new text."""

import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads

if TYPE_CHECKING:
    from seqal.models.shift import Shift


@reads
def adapt(
    read: Reader,
    source: Annotated[Path, Argument(metavar="DIR|FILE", help="A project, or a file of text.")],
    out: Annotated[Path, Option(metavar="ENCODER", help="The folder to write.")],
    words: Annotated[
        int | None, Option(metavar="N", min=1, help="The most words to read: adaptation.words.")
    ] = None,
    config: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A preset or a TOML file.")
    ] = None,
    settings: o.Settings = None,
    force: o.Force = False,
) -> None:
    """Continue the encoder's masked-word training on a pool or a file. No tags are read."""
    from seqal.project.adapting import adapt

    changes = o.parse_settings(settings) | ({"adaptation.words": words} if words else {})
    is_project = seqal.Project.exists(source)
    with seqal.show_progress():
        text = seqal.Project.open(source) if is_project else read(source)
        done = adapt(text, out, config, changes, overwrite=force)
    echo(f"Adapted {done.original} on {o.counted(done.words_read, 'word')}, into {out}.")
    echo(f"Held-out masked-word loss: {done.loss_before:.3f} before, {done.loss_after:.3f} after.")
    setting = "--set " + shlex.quote(f"encoder.name={out}")
    if is_project:
        echo(f"The rounds of {source} keep their encoder. To train its final model on this one:")
        echo(f"Next: seqal train {shlex.quote(str(source))} {setting} --out MODEL")
    else:
        echo(f"Next: add {setting} to seqal init, train or simulate")


@reads
def shift(
    read: Reader,
    model: o.ModelFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="The new text. Its tags are not read.")],
    held_out: Annotated[
        Path | None,
        Option(metavar="TAGGED", help="Random tagged sentences that the model has not seen."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="MODEL2", help="A folder for the corrected model.")
    ] = None,
    as_json: o.AsJson = False,
    force: o.Force = False,
) -> None:
    """Estimate how common each label is in new text, and correct a model for it."""
    from seqal.models import saving
    from seqal.models.raw import tokenizer_language
    from seqal.models.shift import estimate_shift

    if out:
        saving.check_destination(out, force)
    with seqal.show_progress():
        tagger = seqal.load(model)
        read = replace(read, lang=read.lang or tokenizer_language(tagger.language))
        read_tagged = replace(read, format=None if read.format == "text" else read.format)
        found = estimate_shift(tagger, read(file), read_tagged.optional(held_out))
    echo(json.dumps(found.to_dict(), indent=2) if as_json else _table(found))
    if out:
        with_encoder = saving.read_card(model).holds_encoder
        found.corrected().save(out, overwrite=force, with_encoder=with_encoder)
        echo(f"Saved the corrected model in {out}.", err=as_json)


def _table(found: Shift) -> str:
    rows = [["label", "training", "predicted", "estimated", "weight"]]
    for name, (*shares, weight) in found.labels.items():
        rows.append([name, *(f"{share:.2%}" for share in shares), f"{weight:.2f}"])
    if found.model.tagset.scheme == "plain":
        return o.aligned(rows)
    return f"{o.aligned(rows)}\nA share is of all words, and counts those that start an entity."
