"""The entry point. spaCy imports it for every pipeline, so it imports nothing but spaCy."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Span, Token

NAME = "seqal"
CONFIDENCE = "seqal_confidence"
UNCERTAINTY = "seqal_uncertainty"

Span.set_extension(CONFIDENCE, default=None, force=True)
Token.set_extension(UNCERTAINTY, default=None, force=True)


@Language.factory(
    NAME,
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": None,
        "spans_key": None,
        "attribute": None,
        "overwrite": False,
        "preset": "default",
        "settings": {},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str | None,
    attribute: str | None,
    overwrite: bool,
    preset: str,
    settings: dict[str, Any],
) -> Pipe:
    from seqal.integrations.spacy.component import Component, Options

    return Component(name, Options(model, spans_key, attribute, overwrite, preset, settings))
