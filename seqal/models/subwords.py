"""Making a tokenizer split a lone word as it splits that word in running text."""

from typing import Any

from tokenizers import normalizers, pre_tokenizers, processors

_PROBE = ["in", "the", "house"]


def drops_spaces(tokenizer: Any) -> bool:
    """Whether words given one by one lose the space that their subwords have in running text."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        return False
    running = tokenizer(" ".join(_PROBE), add_special_tokens=False)["input_ids"]
    last = tokenizer(_PROBE[-1:], is_split_into_words=True, add_special_tokens=False)["input_ids"]
    return bool(running[-len(last) :] != last)


def add_prefix_space(tokenizer: Any) -> None:
    """Do what `add_prefix_space=True` asks, which transformers' generic tokenizer class ignores.

    The change is in the tokenizer's JSON, so word vectors and saved copies have it too.
    """
    if not drops_spaces(tokenizer):
        return
    backend = tokenizer.backend_tokenizer
    if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel):
        backend.pre_tokenizer.add_prefix_space = True
    else:
        # After another pre-tokenizer, ByteLevel would add a space to every piece of a word.
        own = [] if backend.normalizer is None else [backend.normalizer]
        backend.normalizer = normalizers.Sequence([normalizers.Prepend(" "), *own])
    # Or the offsets of a text's first subword would lose a character.
    after = backend.post_processor
    steps: Any = after if isinstance(after, processors.Sequence) else [after]
    for step in steps:
        if hasattr(step, "add_prefix_space"):
            step.add_prefix_space = True
