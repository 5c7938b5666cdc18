import seqal
from seqal import formats
from seqal.formats.streaming import reader


def test_a_long_file_is_read_in_parts_to_the_same_corpus(sample, tmp_path, monkeypatch):
    seqal.write(sample, path := tmp_path / "long.conll")
    monkeypatch.setattr(formats, "_MOST_BYTES_READ_WHOLE", 1000)
    monkeypatch.setattr(reader, "PART_SIZE", 3000)
    assert len(formats.read_parts(path)) > 1
    again = seqal.read(path)
    assert (list(again), again.path) == (list(sample), path)
    assert again.corpus.document_bounds.tolist() == sample.corpus.document_bounds.tolist()
