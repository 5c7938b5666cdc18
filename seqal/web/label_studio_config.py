"""What a Label Studio project's labeling config says about its text and labels."""

from dataclasses import dataclass
from xml.etree import ElementTree

from seqal.errors import ConfigError, quote
from seqal.formats.records import BadRecordError, Record

# Label Studio's key for the text of a task that was imported as plain text.
_UNNAMED = "$undefined$"


@dataclass(frozen=True)
class LabelingConfig:
    """The names of its <Labels> and <Text>, and the key of the text in a task's data."""

    from_name: str = "label"
    to_name: str = "text"
    text_key: str = "text"
    labels: tuple[str, ...] = ()

    @classmethod
    def parse(cls, xml: str) -> LabelingConfig:
        try:
            view = ElementTree.fromstring(xml)
        except (ElementTree.ParseError, ValueError) as error:
            raise ConfigError(f"the labeling config is not XML ({error}); correct it") from None
        keys = {text.get("name"): text.get("value", "") for text in view.iter("Text")}
        for control in view.iter("Labels"):
            if keys.get(to_name := control.get("toName", ""), "").startswith("$"):
                labels = (one.get("alias") or one.get("value", "") for one in control.iter("Label"))
                return cls(control.get("name", ""), to_name, keys[to_name][1:], tuple(labels))
        raise ConfigError(
            "the labeling config has no <Labels> for a <Text>; "
            "use the Named Entity Recognition template"
        )

    def spelling(self, label: str) -> str | None:
        """A project's label as the config has it, if it does. With no labels, tasks bring them."""
        if label in self.labels or not self.labels:
            return label
        same = (one for one in self.labels if "_".join(one.casefold().split()) == label.casefold())
        return next(same, None)

    def text_of(self, data: Record) -> str:
        text = data.get(self.text_key, data.get(_UNNAMED))
        if not isinstance(text, str) or not text.strip():
            raise BadRecordError(f"{quote(self.text_key)} is {quote(text)}; give a text there")
        if text.encode(errors="ignore").decode() != text:
            raise BadRecordError("the text has half a character; complete or remove it")
        return text
