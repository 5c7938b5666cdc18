"""What a warm start begins from, and the settings and labels that follow, all without torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqal.config import Config, load_config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, ModelError, quote, suggest
from seqal.files import StrPath
from seqal.label_maps import map_labels
from seqal.models import hub, saving
from seqal.tagset import OUTSIDE, Scheme, TagSet, is_span_tag


@dataclass(frozen=True)
class Source:
    """A seqal model in `folder` or, with none, the Hugging Face checkpoint `config.encoder`.

    `label_map` is the user's names for some of its labels, where `O` is no entity.
    """

    folder: Path | None
    config: Config
    tagset: TagSet
    label_map: dict[str, str]

    @classmethod
    def find(
        cls, name: StrPath, label_map: Mapping[str, str] | None, config: Config, text: Corpus
    ) -> Source:
        path, table = Path(name), dict(label_map or {})
        # A hub name has one slash, and is not a path that is here or plainly meant as one.
        on_hub = not path.exists() and len(path.parts) == 2 and not path.parent.exists()
        if on_hub or ((path / "config.json").is_file() and not (path / "project.sqlite").exists()):
            encoder = {"name": str(name), "revision": "main", "prefix_space": True}
            tuned = config.updated({"encoder": encoder, "model.encoder": "finetuned"})
            try:
                folder, own = None, hub.pin_files(tuned)
            except ModelError as error:
                if not on_hub:
                    raise
                raise ModelError(
                    f"the warm-start model {quote(str(name), 200)} is not a folder here, and the "
                    "Hugging Face hub did not give it; check the name and the network"
                ) from error
            tagset = _tagset_of(hub.checkpoint_tags(own.encoder))
        else:
            card = saving.read_card(path)
            folder, own, tagset = path, card.config, card.tagset
        for label in table:
            if label not in tagset.labels:
                remedy = suggest(label, tagset.labels)
                raise ConfigError(f"the warm-start model has no label {quote(label)}; {remedy}")
        if hub.cannot_read(own, text):
            raise ModelError(
                f"the warm-start model's encoder, {own.encoder.name}, reads only English, and the "
                "pool is not English; start from a model trained with --config multilingual"
            )
        return cls(folder, own, tagset, table)

    @property
    def renamed(self) -> TagSet:
        """Its labels under the project's names."""
        names = dict.fromkeys(self.label_map.get(label, label) for label in self.tagset.labels)
        if self.tagset.scheme == "spans":
            names.pop(OUTSIDE, None)
        return TagSet(tuple(names), self.tagset.scheme)

    def matched(self, tagset: TagSet) -> dict[str, str]:
        """Each of its labels that the project has, or that was mapped to `O`, with that name."""
        if tagset.scheme != self.tagset.scheme:
            raise ModelError(
                f"the warm-start model has {self.tagset.scheme} tags, and the project "
                f"{tagset.scheme} tags; start from a model of the same kind"
            )
        return map_labels(self.tagset.labels, tagset, self.label_map)

    def mapping(self, tagset: TagSet) -> dict[str, str]:
        """What each of its labels becomes in the project, where `O` is nothing."""
        return dict.fromkeys(self.tagset.labels, OUTSIDE) | self.matched(tagset)

    def only_teaches(self, config: Config, tagset: TagSet) -> bool:
        """Whether the project gets the encoder and the projection that a cold start would.

        Frozen features that were chosen for the source's labels may hide the ones that it lacks.
        """
        lacked = set(tagset.labels) - set(self.matched(tagset).values())
        return bool(lacked) and config.model.encoder == "frozen"

    def settle(self, config: Config, text: Corpus, tagset: TagSet) -> Config:
        """The project's settings. Where they leave the choice open, it takes after the source."""
        if self.only_teaches(config, tagset):
            return hub.pin_encoder(config, text)
        same_encoder = config.encoder.name in ("auto", self.config.encoder.name)
        if self.folder and same_encoder and config.model == self.config.model:
            defaults = load_config().shape
            chosen = {
                section: {
                    key: getattr(getattr(config, section), key)  # A shape has no paths.
                    for key, value in values.items()
                    if value != defaults[section][key]
                }
                for section, values in config.shape.items()
            }
            config = config.updated(self.config.shape).updated(chosen)
        elif config.encoder.name == "auto" and self.config.uses_transformer:
            config = config.updated({"encoder": self._encoder_settings(config)})
        return hub.pin_encoder(config, text)

    def _encoder_settings(self, config: Config) -> dict[str, Any]:
        """What it takes for a project to read the source's encoder, if it can."""
        encoder = self.config.encoder
        if self.folder:
            return encoder.pin
        if not (top := hub.depth_of(hub.encoder_folder(encoder))):
            return {}
        if config.encoder.layers or config.model.encoder != "frozen":
            return encoder.pin
        # What a checkpoint has learned of entities is in its top layers.
        return encoder.pin | {"layers": sorted({top // 2, top * 3 // 4, top})}


def _tagset_of(tags: list[str]) -> TagSet:
    scheme: Scheme = "spans" if all(tag == OUTSIDE or is_span_tag(tag) for tag in tags) else "plain"
    labels = tags if scheme == "plain" else [tag[2:] for tag in tags if tag != OUTSIDE]
    return TagSet(tuple(dict.fromkeys(labels)), scheme)
