"""Writing a model as a spaCy pipeline, or as a folder for transformers."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from seqal.errors import ModelError
from seqal.files import StrPath
from seqal.formats.tokenizing import blank_pipeline
from seqal.integrations.spacy.component import Component
from seqal.integrations.spacy.factory import NAME
from seqal.models import saving
from seqal.models.hugging_face import require_exportable, write_checkpoint
from seqal.models.raw import tokenizer_language
from seqal.models.tagger import Tagger
from seqal.project import Project

DISTRIBUTION = "seqal-ner"

# A project or a model, or the folder of either.
type Source = Project | Tagger | StrPath


def export_spacy(
    source: Source, out: StrPath, *, lang: str | None = None, overwrite: bool = False
) -> None:
    """Write a pipeline that needs no other files. It splits text as the model or `lang` does."""
    opened = _open(source, Path(out), overwrite)
    if lang:
        blank_pipeline(lang)  # It refuses a language that cannot be used, before any training.
    tagger = _trained(opened)
    tagger = replace(tagger, language=lang or tokenizer_language(tagger.language))
    nlp = blank_pipeline(tagger.language)
    component = nlp.add_pipe(NAME)
    assert isinstance(component, Component)
    component.tagger = tagger
    nlp.meta["description"] = f"A seqal tagger of {', '.join(tagger.tagset.labels)}"
    nlp.meta["requirements"] = [f"{DISTRIBUTION}>={version(DISTRIBUTION)}"]
    with saving.new_folder(Path(out), overwrite) as folder:
        nlp.to_disk(folder)


def export_transformers(source: Source, out: StrPath, *, overwrite: bool = False) -> None:
    """Write a fine-tuned softmax model for `transformers.pipeline("token-classification")`."""
    opened = _open(source, Path(out), overwrite)
    place = "the model" if isinstance(source, Project | Tagger) else f"the model of {source}"
    require_exportable(opened.config, place)
    tagger = _trained(opened)
    with saving.new_folder(Path(out), overwrite) as folder:
        write_checkpoint(tagger, folder)


def _open(source: Source, out: Path, overwrite: bool) -> Project | Tagger:
    """The source, once it is sure that there is a place for the result."""
    if Project.exists(out):
        raise ModelError(f"{out} is a project; export to a folder of its own")
    saving.check_destination(out, overwrite)
    if isinstance(source, Project | Tagger):
        return source
    return Project.open(source) if Project.exists(source) else Tagger.load(source)


def _trained(source: Project | Tagger) -> Tagger:
    return source.train() if isinstance(source, Project) else source
