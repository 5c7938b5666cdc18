"""Settings: typed, frozen, and checked before any work. Defaults are in configs/default.toml."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seqal.errors import ConfigError, quote, suggest
from seqal.files import StrPath, shipped

Count = Annotated[int, Field(gt=0)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Chance = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1)]

# As `training.target`: the sentences that have no answer.
POOL = "pool"
# In a saved model's settings, `copy:NAME` stands for the file of that name, which the model holds.
COPY = "copy:"

_LIST_REMEDY = (
    """write a list, as in [1, 2] or ["a", "b"], and in a shell put it in single quotes"""
)


class _Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


class ModelConfig(_Section):
    encoder: Literal["frozen", "finetuned", "cnn", "bilstm"]
    decoder: Literal["crf", "lstm", "softmax"]


class EncoderConfig(_Section):
    name: Name
    english: Name
    multilingual: Name
    revision: Name
    layers: tuple[Whole, ...]
    window: Count
    dimensions: Count
    document_dimensions: Whole
    # Feature caches are named by this repr, and those from before the setting must stay valid.
    prefix_space: bool = Field(repr=False)

    @property
    def pin(self) -> dict[str, Any]:
        """The settings that another model needs in order to read the same pretrained files."""
        return self.model_dump(include={"name", "revision", "prefix_space"})

    @property
    def is_local(self) -> bool:
        """Whether it was pinned to a folder, and not to a commit on the hub."""
        return self.revision.startswith("local-")


class HeadConfig(_Section):
    hidden: Count
    context: Count
    dropout: Share
    input_noise: Amount
    feature_dropout: Share
    sizes: tuple[Count, ...]
    gazetteer: str


class WordsConfig(_Section):
    vectors: Name
    vector_dimensions: Count
    embedding: Count
    characters: Literal["none", "cnn", "lstm"]
    character_width: Count
    width: Count
    layers: Count
    dropout: Share
    word_dropout: Share


class DecoderConfig(_Section):
    hidden: Count
    beam: Annotated[int, Field(gt=0, le=64)]


class SamplingConfig(_Section):
    method: Literal["dropout", "bayes-by-backprop", "bagging", "boosting", "bayesformer"]
    count: Annotated[int, Field(ge=2)]
    committee: Annotated[int, Field(ge=2)]


class SelectionConfig(_Section):
    beta: Amount
    alpha: Amount
    stream_share: Annotated[float, Field(gt=0, le=1)]
    policy: str


class AuditConfig(_Section):
    share: Literal["auto"] | Share


class PageConfig(_Section):
    overlap: Chance
    lease_s: Positive
    idle_s: Positive


class CrowdConfig(_Section):
    method: Literal["latest", "majority", "dawid-skene", "sequence", "bootstrap"]


class RoutingConfig(_Section):
    breadth: Annotated[float, Field(ge=1, le=100)]
    missed: Share


class LLMConfig(_Section):
    url: str
    model: str
    key_variable: Name
    demonstrations: Whole
    demonstrations_by: Literal["similarity", "diversity", "uncertainty", "perplexity"]
    max_tokens: Count
    retries: Whole
    timeout_s: Positive
    parallel: Annotated[int, Field(gt=0, le=64)]


class StoppingConfig(_Section):
    budget: str
    target_f1: Share
    kappa: Share
    kappa_rounds: Count
    gain_per_hour: Share


class SimulationConfig(_Section):
    strategies: tuple[Name, ...]
    presets: tuple[Name, ...]
    budgets: tuple[Name, ...]
    seeds: Count
    stopping: bool
    workers: Annotated[int, Field(ge=0, le=1000)]
    worker_errors: tuple[Share, Share]
    answers_each: Count
    first: str
    round: str


class TrainingConfig(_Section):
    learning_rate: Positive
    pretrained_learning_rate: Positive
    gradient_limit: Amount
    between_rounds: Literal["afresh", "continue"]
    continued_share: Positive
    soft_words: Whole
    anchor_words: Whole
    weight_decay: Amount
    batch_words: Count
    steps: Count
    words_per_step: Count
    adversarial: Share
    aral: Amount
    tasks: tuple[Name, ...]
    task_weight: Positive
    task_words: Count
    target: str


class FinalConfig(_Section):
    steps_times: Annotated[float, Field(ge=1, le=100)]
    rate_times: Positive
    self_training: bool
    alone_words: Whole


class SelfTrainingConfig(_Section):
    method: Literal["none", "confident", "ceal"]
    words: Count
    confidence: Share
    weight: Positive


class AugmentationConfig(_Section):
    copies: Annotated[int, Field(ge=0, le=100)]
    weight: Positive
    swap: Chance
    case: Chance
    drop: Share
    misspell: Chance
    alone_words: Whole


class ConsistencyConfig(_Section):
    of: Literal["none", "predictions", "hidden"]
    words: Count
    weight: Positive


class CacheConfig(_Section):
    max_gb: Positive


class HardwareConfig(_Section):
    precision: Literal["auto", "bfloat16", "float32"]


class EffortConfig(_Section):
    question_s: Amount
    word_s: Positive
    entity_s: Amount
    context_words: Whole


class AdaptationConfig(_Section):
    words: Count
    passes: Count
    masked: Annotated[float, Field(gt=0, lt=1)]
    learning_rate: Positive
    weight_decay: Amount
    batch_words: Count


class Config(_Section):
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    model: ModelConfig
    encoder: EncoderConfig
    head: HeadConfig
    words: WordsConfig
    decoder: DecoderConfig
    training: TrainingConfig
    final: FinalConfig
    self_training: SelfTrainingConfig
    augmentation: AugmentationConfig
    consistency: ConsistencyConfig
    sampling: SamplingConfig
    selection: SelectionConfig
    audit: AuditConfig
    stopping: StoppingConfig
    page: PageConfig
    tree: dict[Name, tuple[Name, ...]] = {}
    crowd: CrowdConfig
    routing: RoutingConfig
    llm: LLMConfig
    cache: CacheConfig
    hardware: HardwareConfig
    effort: EffortConfig
    simulation: SimulationConfig
    adaptation: AdaptationConfig

    @property
    def is_word_level(self) -> bool:
        return self.model.encoder in ("cnn", "bilstm")

    @property
    def uses_transformer(self) -> bool:
        return not self.is_word_level or self.words.vectors == "transformer"

    @property
    def for_final_model(self) -> Config:
        """With the slower training that a frozen encoder's head gets when no round waits."""
        if self.model.encoder != "frozen":
            return self
        final, training, method = self.final, self.training, self.self_training.method
        return self.updated(
            {
                "training.steps": round(training.steps * final.steps_times),
                "training.learning_rate": training.learning_rate * final.rate_times,
                "self_training.method": "confident"
                if final.self_training and method == "none"
                else method,
                "augmentation.alone_words": max(final.alone_words, self.augmentation.alone_words),
            }
        )

    @property
    def samples_pool(self) -> bool:
        """Whether training reads sentences that have no answer."""
        return bool(
            self.self_training.method != "none"
            or self.consistency.of != "none"
            or self.training.aral
            or self.training.target == POOL
        )

    @property
    def description(self) -> str:
        reader = self.model.encoder + ("" if self.is_word_level else f" {self.encoder.name}")
        return f"{reader} with a {self.model.decoder} decoder"

    @property
    def shape(self) -> dict[str, Any]:
        """The settings that two models must share for one to start from the other's weights."""
        own = self.updated(self.copied_files)
        words = own.words.model_dump(exclude={"dropout", "word_dropout"})
        return {
            "model": self.model.model_dump(),
            "encoder": self.encoder.model_dump(exclude={"english", "multilingual"}),
            "head": own.head.model_dump(include={"hidden", "context", "gazetteer"}),
            "words": words,
            "decoder": {"hidden": self.decoder.hidden},
        }

    @property
    def copied_files(self) -> dict[str, str]:
        """The settings that name a file which is copied into the model, each as `copy:NAME`."""
        files = {"head.gazetteer": self.head.gazetteer}
        if not re.fullmatch(r"transformer|none|spacy:\w+", self.words.vectors):
            files["words.vectors"] = self.words.vectors.removeprefix("spacy:")
        # A Windows path takes either slash, so this suits a model from any system.
        return {
            key: COPY + PureWindowsPath(path.removeprefix(COPY)).name
            for key, path in files.items()
            if path
        }

    @property
    def target_file(self) -> str:
        return "" if self.training.target == POOL else self.training.target

    @property
    def training_files(self) -> list[tuple[str, Path]]:
        """The files that each training reads, each with the setting that names it."""
        tasks = [("training.tasks", split_task(source)[0]) for source in self.training.tasks]
        return tasks + ([("training.target", Path(self.target_file))] if self.target_file else [])

    def with_training_files(self, place: Callable[[str, Path], Path]) -> Config:
        """A copy that has each of those files at another path."""
        tasks = [
            f"{place('training.tasks', path)}{'' if column is None else f'#{column}'}"
            for path, column in map(split_task, self.training.tasks)
        ]
        target = self.training.target
        if self.target_file:
            target = str(place("training.target", Path(target)))
        return self.updated({"training": {"tasks": tasks, "target": target}})

    def updated(self, settings: Mapping[str, Any], place: str = "settings") -> Config:
        """A copy with some keys changed. They may be nested, or dotted as in `head.dropout`."""
        values = dict(flatten(self.model_dump()))
        for key, value in flatten(settings):
            if key not in values and not key.startswith("tree."):
                same_end = [known for known in values if known.endswith(f".{key}")]
                remedy = f"did you mean {same_end[0]!r}?" if same_end else suggest(key, values)
                raise ConfigError(f"{place}: there is no setting {quote(key)}; {remedy}")
            if key == "llm.url" and set(str(value)) & set("@?#"):
                # Settings are stored, so this is refused here, and without being shown.
                raise ConfigError(
                    f"{place}: llm.url may hold no credentials or query; see llm.key_variable"
                )
            values[key] = value
        nested: dict[str, Any] = {}
        for key, value in values.items():
            section, _, name = key.partition(".") if "." in key else ("", "", key)
            (nested.setdefault(section, {}) if section else nested)[name] = value
        try:
            return Config.model_validate(nested)
        except ValidationError as error:
            problems = (
                f"{place}: {'.'.join(map(str, fault['loc']))} cannot be {quote(fault['input'])}; "
                + (_LIST_REMEDY if fault["type"] == "tuple_type" else fault["msg"].lower())
                for fault in error.errors()
            )
            raise ConfigError("\n".join(problems)) from None


type ConfigSource = Config | StrPath

# The sections that do not bear on a trained model, and so may change in the course of a project.
ADJUSTABLE = (
    "selection",
    "audit",
    "stopping",
    "page",
    "tree",
    "crowd",
    "routing",
    "llm",
    "cache",
    "adaptation",
    "effort",
    "simulation",
)


def presets() -> dict[str, str]:
    """Each preset's name, and the summary on its file's first line."""
    return {
        path.stem: path.read_text("utf-8").splitlines()[0].removeprefix("# ")
        for path in sorted(shipped("configs").glob("*.toml"))
    }


def load_config(
    source: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    base: Config | None = None,
) -> Config:
    """A preset's name or a TOML file, laid over `base` or the defaults, with `settings` on top."""
    if not isinstance(source, Config):
        path = shipped("configs") / f"{source}.toml" if source in presets() else Path(source)
        if not path.is_file():
            raise ConfigError(
                f"{quote(str(source), 200)} is neither a preset nor a file; "
                f"{suggest(str(source), presets())}"
            )
        defaults = Config.model_validate(_read(shipped("configs") / "default.toml"))
        source = (base or defaults).updated({} if source == "default" else _read(path), str(path))
    config = source.updated(settings or {})
    before, after = source.encoder, config.encoder
    if before.is_local and after.name != before.name and after.revision == before.revision:
        config = config.updated({"encoder.revision": "main"})  # It was of the other folder.
    if config.sampling.method == "bayesformer" and config.model.encoder != "finetuned":
        raise ConfigError("sampling.method = bayesformer needs model.encoder = finetuned")
    if (config.head.sizes or config.head.gazetteer) and config.model.encoder != "frozen":
        raise ConfigError("head.sizes and head.gazetteer need model.encoder = frozen")
    if config.consistency.of == "predictions" and config.model.decoder == "lstm":
        raise ConfigError("consistency.of = predictions needs a crf or softmax decoder; use hidden")
    if config.training.target and config.model.encoder == "finetuned":
        raise ConfigError(
            "training.target needs word vectors, which model.encoder = finetuned lacks; "
            "choose another preset, or leave it empty"
        )
    if config.training.target and config.is_word_level and config.words.vectors == "none":
        raise ConfigError(
            "training.target needs word vectors; set words.vectors, or leave it empty"
        )
    return config


def config_from(stored: Mapping[str, Any], place: str) -> Config:
    """A project's or model's settings. Those saved without `prefix_space` were trained without."""
    return load_config(settings={"encoder.prefix_space": False}).updated(stored, place)


def stored_config(path: Path) -> Config:
    """The settings that a project saved as JSON."""
    try:
        return config_from(json.loads(path.read_text("utf-8-sig")), str(path))
    except (ValueError, AttributeError) as error:
        raise ConfigError(f"{path}: {error}; mend it, so that it is a JSON object") from None


def parse_setting(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is read as TOML if it can be, and is a string otherwise."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ConfigError(f"--set {quote(text)} has no value; write KEY=VALUE, as in seed=1")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def split_task(source: str) -> tuple[Path, int | None]:
    """`FILE` or `FILE#COLUMN`."""
    name, mark, column = source.rpartition("#")
    return (Path(name), int(column)) if mark and column.isdecimal() else (Path(source), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ConfigError(f"{path}: {error}; a config is a TOML file in UTF-8") from None


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
