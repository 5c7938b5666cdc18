"""Splitting raw text into words: by seqal's own rules, by spaCy's, or at white space alone."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from seqal.corpus import MAX_WORD_LENGTH
from seqal.errors import ConfigError, quote

if TYPE_CHECKING:
    from spacy.language import Language

type Range = tuple[int, int]
# Each sentence is the character ranges of its words.
type Sentence = list[Range]

# spaCy's code for any language, which here stands for seqal's own rules.
OWN_RULES = "xx"
UNSPACED_LANGUAGES = ("ja", "th", "zh")
SENTENCE_END = re.compile(r"""[.!?…。！？؟।]+["'”’»)\]]*$""")

_ABBREVIATIONS = (
    r"Mrs?|Ms|Dr|Prof|St|Sra?|Jr|Mt|No|Gen|Gov|Sen|Rep|Rev|Lt"
    r"|Col|Capt|Inc|Corp|Co|Ltd|Fig|vs|cf|al|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
)
_HAN, _HIRAGANA = "\u3400-\u9fff", "\u3040-\u309f"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_KATAKANA_AND_RARE_HAN = (
    "\u3005-\u3007\u30a0-\u30ff\u31f0-\u31ff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_CLAUSE = re.compile(
    f"[{_HAN}{_HIRAGANA}]{{5}}|[{_HAN}{_HIRAGANA}][。，、！？]|[{_SOUTHEAST_ASIAN}]{{20}}"
)

# French puts a space before ? ! : and ; so those tell nothing.
_STOP_APART = re.compile(r"[.,。，、،।](?<=\s.)(?!\S)")
_STOP_ATTACHED = re.compile(r"[.,،।](?<=[^\s.][^\s.].)(?!\S)|[。，、](?<=\S.)")
_ABBREVIATION = re.compile(rf"\b(?:{_ABBREVIATIONS})\.(?!\S)")
_CHUNK = re.compile(r"\S+")
_HUGE_CHUNK = re.compile(rf"(?<!\S)\S{{{MAX_WORD_LENGTH + 1},}}")
_LINE = re.compile(r".+")
# The Japanese tokenizer takes about 49,000 bytes at most.
_PIECE = re.compile(r"(?m).{1,8000}(?:$|[。！？])|.{1,8000}")
_PACKAGES = {
    "ja": "sudachipy sudachidict_core",
    "ko": "natto-py (it also needs mecab-ko and mecab-ko-dic)",
    "th": "pythainlp",
    "vi": "pyvi",
    "zh": "spacy-pkuseg",
}


def split_words(text: str, lang: str | None = None, is_split: bool | None = None) -> list[Range]:
    """Text that is already split keeps its words. `lang` names spaCy's rules for any other."""
    nlp = None if lang in (None, OWN_RULES) else _shared_pipeline(lang)
    if is_tokenised(text) if is_split is None else is_split:
        return [word.span() for word in _CHUNK.finditer(text)]
    return _spacy_words(text, nlp) if nlp else [word.span() for word in _word().finditer(text)]


def is_tokenised(text: str) -> bool:
    return _STOP_APART.search(text) is not None and stand_apart(count_stops(text))


def count_stops(text: str) -> dict[str, int]:
    attached = _STOP_ATTACHED.findall(_ABBREVIATION.sub("", text))
    return {"apart": len(_STOP_APART.findall(text)), "attached": len(attached)}


def stand_apart(stops: Mapping[str, int]) -> bool:
    """Whether stops and commas stand apart from words, with few exceptions."""
    return stops["apart"] > 3 * stops["attached"]


def is_unspaced(words: Sequence[str]) -> bool:
    """Whether these are whole clauses of a script that puts no spaces between its words."""
    clauses = sum(len(word) for word in words if _CLAUSE.search(word))
    return clauses > 0.4 * sum(map(len, words))


def blank_pipeline(lang: str) -> Language:
    """A spaCy pipeline with only a tokenizer, which splits prose as `split_words` does."""
    import spacy
    from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

    try:
        spacy.util.get_lang_class(lang)
    except ImportError, AttributeError, ValueError:
        raise ConfigError(
            f"spaCy has no language {quote(lang)}; give --lang a code such as en, de or zh, "
            f"or {OWN_RULES} for seqal's own rules"
        ) from None
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        remedy = f"pip install {_PACKAGES[lang]}" if lang in _PACKAGES else str(error)
        raise ConfigError(
            f"spaCy's tokenizer for {lang} is not installed: {' '.join(remedy.split())}; "
            f"or pass --lang {OWN_RULES} for seqal's own rules"
        ) from None
    if lang == OWN_RULES:
        nlp.tokenizer = Tokenizer(nlp.vocab, rules={}, infix_finditer=_word().finditer)
    return nlp


_shared_pipeline = cache(blank_pipeline)


def _spacy_words(text: str, nlp: Language) -> list[Range]:
    unspaced = is_unspaced(text.split())
    # spaCy's rules could take minutes over a huge word, so they do not see it.
    words = [] if unspaced else [word.span() for word in _HUGE_CHUNK.finditer(text)]
    if words:
        text = _HUGE_CHUNK.sub(lambda word: " " * len(word[0]), text)
    for piece in (_PIECE if unspaced else _LINE).finditer(text):
        # Calling the tokenizer itself avoids `max_length`, which is there for parsers.
        table = nlp.tokenizer(piece[0]).to_array(["IDX", "LENGTH", "IS_SPACE"]).tolist()
        shift = piece.start()
        words += [(shift + at, shift + at + size) for at, size, is_space in table if not is_space]
    return sorted(words)


@cache
def _word() -> re.Pattern[str]:
    """Punctuation is apart from words, and a script with no spaces goes by character.

    A saved spaCy tokenizer holds this pattern, so it is for `re` and never looks past white space.
    """
    ranges = _ranges_by_category()
    marks, lower, upper = ranges["Mn"] + ranges["Mc"] + ranges["Me"], ranges["Ll"], ranges["Lu"]
    letter = rf"[^\W{_HAN}{_HIRAGANA}{_KATAKANA_AND_RARE_HAN}{_SOUTHEAST_ASIAN}]"
    letters = rf"{letter}+(?:[{marks}\u200c\u200d]+{letter}*)*"
    # Accents, skin tones and the tags of flags belong to the character before them.
    character = rf"\S[{marks}\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef]*"
    return re.compile(
        rf"""(?x)(?=\S)(?:
          https?://[!-~]{{0,2000}}[a-zA-Z0-9_/=]
        | (?:(?=\D){letter}\.){{2,9}} | (?:{_ABBREVIATIONS}|[{upper}{lower}])\.(?!\S)
        | (?i:[cdjlmnst]|qu|[dn]?[ae]ll)['’](?=[^\W\d]{{2}})      # l'Espagne
        | (?<=\w)['’][sS](?!\w)
        | [@\#]?{letters}
          (?: (?: [&@] | ['’](?![sS](?!\w)) | \.(?=[{lower}\d]) | (?<=\d)[,:/](?=\d) ) {letters} )*
        | \.{{2,50}} | -{{2,50}} | [\U0001f1e6-\U0001f1ff]{{2}}
        | {character}(?:\u200d(?:(?!\w){character})?)*
        )"""
    )


def _ranges_by_category() -> dict[str, str]:
    """The insides of a character class for each Unicode category, up to where emoji start."""
    ranges: dict[str, str] = {}
    for category, run in groupby(map(chr, range(0x1F000)), unicodedata.category):
        characters = list(run)
        ranges[category] = ranges.get(category, "") + f"{characters[0]}-{characters[-1]}"
    return ranges
