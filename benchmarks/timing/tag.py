"""The default model's tagging in each precision, beside the same encoder in transformers."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from peers.job import serve

import seqal
from seqal.config import HardwareConfig
from seqal.models.saving import CARD
from timing.bench import Bench, opening
from timing.encoder import Encoder
from timing.tagging import Comparison, time_tag

PRECISIONS: tuple[str, ...] = get_args(HardwareConfig.model_fields["precision"].annotation)
# Each library that has vector code is held to AVX2, and seqal sees nothing beyond it.
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}
BEYOND_AVX2 = ("avx512", "amx", "avx_vnni", "avx10")


def train(file: str, cache: str, model: str) -> None:
    seqal.train(seqal.read(file), cache=cache).save(model)


def in_precision(model: Path, precision: str) -> Path:
    copy = shutil.copytree(model, model.with_name(precision), dirs_exist_ok=True)
    card = json.loads((copy / CARD).read_text("utf-8"))
    card["config"]["hardware.precision"] = precision
    (copy / CARD).write_text(json.dumps(card), "utf-8")
    return copy


def add_peer(
    table: Comparison, encoder: Encoder, layers: int, precision: str, limits: Mapping[str, str]
) -> None:
    name = f"transformers, {precision}, {layers} layers"
    model = {"folder": encoder.folder, "layers": layers, "tags": len(table.text.tagset)}
    with table.bench.attempt(name):
        given = {"model": model, "precision": precision, **table.inputs}
        table.add(name, table.bench.peer("transformers_tagger", "tag", limits, **given))


def add_own(table: Comparison, model: Path, precision: str, limits: Mapping[str, str]) -> None:
    name = f"`model.tag`, {precision}"
    with table.bench.attempt(name):
        given = {"model": in_precision(model, precision), "hidden": BEYOND_AVX2 if limits else ()}
        table.add(name, table.bench.apart(time_tag, limits, **given, **table.inputs))


def run(bench: Bench) -> None:
    model, encoder = bench.scratch / "model", Encoder.default_for(bench.train.corpus)
    bench.apart(train, file=bench.file("train"), cache=bench.cache, model=model)
    table = Comparison(bench, bench.test)
    table.start(f"The default model, which runs {encoder.layers_used} layers, with all labels.")
    for layers in (encoder.layers_used, encoder.layers):
        add_peer(table, encoder, layers, "bfloat16", {})
    for precision in PRECISIONS:
        add_own(table, model, precision, {})
    table.add_component(model)

    table = Comparison(bench, opening(bench.test))
    table.start("Held to AVX2, to stand for a processor without bfloat16, on a part of that text.")
    add_peer(table, encoder, encoder.layers_used, "float32", AVX2)
    for precision in PRECISIONS:
        if precision != "bfloat16":
            add_own(table, model, precision, AVX2)


if __name__ == "__main__":
    serve(train)
