import json

import pytest

import seqal


@pytest.mark.parametrize("span", [[2, 6], [3, 7]], ids=["code points", "UTF-16"])
def test_offsets_after_an_emoji(tmp_path, span):
    (tmp_path / "in.jsonl").write_text(
        json.dumps({"text": "😀 Rome won", "label": [[*span, "LOC"]]})
    )
    assert list(seqal.read(tmp_path / "in.jsonl")) == [(["😀", "Rome", "won"], ["O", "B-LOC", "O"])]
