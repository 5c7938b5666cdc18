"""Telling one copy of seqal from another."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def own_code() -> str:
    """Equal for copies of seqal with the same source, which a version number cannot promise."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
