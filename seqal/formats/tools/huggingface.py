"""Hugging Face data sets, in memory and as Parquet and Arrow files. A row is a record."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from seqal.errors import InputError, listed
from seqal.formats import jsonl
from seqal.formats.reading import Reading, ReadOptions, tell
from seqal.formats.records import OWN_KEY, WORD_KEYS, Record
from seqal.formats.tools.recognising import TOOLS, tool_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

if TYPE_CHECKING:
    from datasets import Dataset

_NO_LABEL = -1
_SENTENCE_KEYS = ("tokens", "tags", "scheme", "document", "text", "offsets")


def is_dataset(value: object) -> bool:
    """Whoever has a data set has imported its library, so this does not need to."""
    library = sys.modules.get("datasets")
    return library is not None and isinstance(value, library.Dataset | library.DatasetDict)


def from_dataset(dataset: Dataset, **options: Unpack[ReadOptions]) -> TaggedCorpus:
    """A data set of tokens, with any ClassLabel or string tags, or of raw texts.

    Other columns are kept as metadata. The options are those of `read`.
    """
    if isinstance(dataset, dict):
        raise InputError(f"the data set has the splits {listed(list(dataset))}; give one of them")
    reading = Reading.start(Path("the data set"), **options)
    tagged = _read_table(reading, dataset.with_format("arrow")[:], dataset.features)
    tell(reading.notes.lines(reading.path))
    return tagged


def to_dataset(tagged: TaggedCorpus) -> Dataset:
    """A row for each sentence: `tokens`, and `ner_tags` (plain: `tags`) as ClassLabels.

    An unknown tag is -1. Original text, offsets, ids and metadata have columns of their own.
    """
    import pyarrow
    from datasets import ClassLabel, Dataset, Features, List

    records = list(jsonl.records_of(tagged))
    numbers = {**tagged.tagset.index, UNKNOWN: _NO_LABEL}
    tag_key = "ner_tags" if tagged.scheme == "spans" else "tags"
    columns: dict[str, list[Any]] = {
        "tokens": [record.pop("tokens") for record in records],
        tag_key: [[numbers[tag] for tag in record.pop("tags")] for record in records],
    }
    for key in dict.fromkeys(key for record in records for key in record if key != OWN_KEY):
        if key in _SENTENCE_KEYS or (key != tag_key and _is_column(records, key)):
            columns[key] = [record.get(key) for record in records]
        else:
            _move_to_own_key(records, key)
    if any(OWN_KEY in record for record in records):
        columns[OWN_KEY] = [json.dumps(record.get(OWN_KEY)) for record in records]
    table = pyarrow.table(columns)
    features = Features.from_arrow_schema(table.schema)
    features[tag_key] = List(ClassLabel(names=list(tagged.tagset.tags)))
    return Dataset(table.cast(features.arrow_schema))


def _is_column(records: list[Record], key: str) -> bool:
    """Whether Arrow would give the values back unchanged: all are of one simple type."""
    kinds = {_kind(record[key]) for record in records if key in record}
    return len(kinds) == 1 and None not in kinds


def _kind(value: Any) -> object:
    if isinstance(value, list):
        return list if all(isinstance(item, str) for item in value) else None
    is_simple = isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63)
    return type(value) if is_simple else None


def _move_to_own_key(records: list[Record], key: str) -> None:
    for record in records:
        if key in record:
            own = record.setdefault(OWN_KEY, {})
            (own if key == "id" else own.setdefault("fields", {}))[key] = record[key]


def _read_table(reading: Reading, table: Any, features: Any) -> TaggedCorpus:
    reading.unit = "row"
    columns = {name: _named(table[name].to_pylist(), features[name]) for name in table.column_names}
    # Dates and the like become text, as metadata is JSON.
    columns = json.loads(json.dumps(columns, default=str))
    records = {}
    for number, values in enumerate(zip(*columns.values(), strict=True), 1):
        row = dict(zip(columns, values, strict=True))
        if any(row.get(key) == [] for key in WORD_KEYS) or not any(values):
            reading.leave_out("empty rows")
            continue
        if isinstance(row.get(OWN_KEY), str):
            with suppress(ValueError):
                row[OWN_KEY] = json.loads(row[OWN_KEY])
        kept = (key for key in row if row[key] is not None or key in ("text", reading.text_column))
        records[number] = {key: row[key] for key in kept}
    if not records:
        reading.refuse_as_empty()
    if tool := tool_of(records):
        tagged: TaggedCorpus = TOOLS[tool].read_records(reading, records)
        return tagged
    return jsonl.read_records(reading, records)


def _named(values: list[Any], feature: Any) -> list[Any]:
    """With the names of ClassLabels in place of their numbers. -1 and -100 have none."""
    if names := getattr(feature, "names", None):
        return [names[n] if n is not None and 0 <= n < len(names) else None for n in values]
    if hasattr(getattr(feature, "feature", None), "names"):
        return [row and _named(row, feature.feature) for row in values]
    return values


def read_parquet(reading: Reading) -> TaggedCorpus:
    from pyarrow import parquet

    return _read_file(reading, "Parquet", lambda source: parquet.ParquetFile(source).read())


def read_arrow(reading: Reading) -> TaggedCorpus:
    from pyarrow import ipc

    # `Dataset.save_to_disk` writes Arrow's stream format, and pandas its file format.
    open_table = ipc.open_file if reading.data.startswith(b"ARROW1") else ipc.open_stream
    return _read_file(reading, "Arrow", lambda source: open_table(source).read_all())


def _read_file(reading: Reading, name: str, load: Callable[[Any], Any]) -> TaggedCorpus:
    import pyarrow
    from datasets import Features

    try:
        table = load(pyarrow.BufferReader(reading.data))
        table.validate(full=True)
        features = Features.from_arrow_schema(table.schema)
    except (pyarrow.ArrowException, OSError, ValueError, TypeError, AttributeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{reading.path}: this cannot be read as {name} ({cause}); save it again"
        ) from None
    return _read_table(reading, table, features)


def render_parquet(tagged: TaggedCorpus) -> Iterator[bytes]:
    from pyarrow import parquet

    out = io.BytesIO()
    parquet.write_table(to_dataset(tagged).data.table, out)
    yield out.getvalue()


def render_arrow(tagged: TaggedCorpus) -> Iterator[bytes]:
    from pyarrow import ipc

    table, out = to_dataset(tagged).data.table, io.BytesIO()
    with ipc.new_stream(out, table.schema) as stream:
        stream.write_table(table)
    yield out.getvalue()
