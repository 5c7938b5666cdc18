"""Writing a fine-tuned softmax model as a Hugging Face token-classification checkpoint."""

import copy
from pathlib import Path

from seqal.config import Config
from seqal.errors import ModelError
from seqal.models.encoders.tuned import TunedEncoder
from seqal.models.tagger import Tagger

_REMEDY = "make one with `seqal train DIR --config finetune --out MODEL`, or export with --spacy"


def require_exportable(config: Config, place: str) -> None:
    if (config.model.encoder, config.model.decoder) != ("finetuned", "softmax"):
        raise ModelError(
            f"{place} is {config.description}, and transformers runs only a fine-tuned encoder "
            f"with a softmax; {_REMEDY}"
        )
    layers = config.encoder.layers
    if len(layers) != 1 or layers[0] == 0:
        raise ModelError(
            f"{place} reads encoder.layers {list(layers)}, and transformers reads only the top "
            f"layer; {_REMEDY}"
        )


def write_checkpoint(tagger: Tagger, folder: Path) -> None:
    """The model must have passed `require_exportable`."""
    from transformers import AutoModelForTokenClassification

    encoder = tagger.network.encoder
    assert isinstance(encoder, TunedEncoder)
    described = copy.deepcopy(encoder.pretrained.config)
    described.id2label, described.label2id = (
        dict(enumerate(tagger.tagset.tags)),
        tagger.tagset.index,
    )
    exported = AutoModelForTokenClassification.from_config(described)
    parts = {
        exported.base_model_prefix: encoder.pretrained,
        "classifier": tagger.network.decoder.output,
    }
    weights = {
        f"{prefix}.{name}": tensor
        for prefix, part in parts.items()
        for name, tensor in part.state_dict().items()
    }
    if lacking := exported.load_state_dict(weights, strict=False).missing_keys:
        raise ModelError(
            f"transformers' {type(exported).__name__} has weights that this model lacks, such as "
            f"{lacking[0]}; train on a BERT or RoBERTa encoder, or export with --spacy"
        )
    encoder.transformer.save(folder, exported)
