"""Telling which annotation tool wrote some records."""

from seqal.formats.records import Records, is_sentence
from seqal.formats.tools import doccano, label_studio, prodigy

# Prodigy is last, as its hashes stay on as metadata in the others' files.
TOOLS = {"label-studio": label_studio, "doccano": doccano, "prodigy": prodigy}


def tool_of(records: Records) -> str | None:
    """Any record may be the telling one, as those before it may have no annotation."""
    if is_sentence(next(iter(records.values()))):
        return None
    found = (name for name, tool in TOOLS.items() if any(map(tool.recognises, records.values())))
    return next(found, None)
