import pytest

from seqal.errors import ConfigError
from seqal.label_maps import map_labels
from seqal.tagset import TagSet


def mapped(theirs, ours, table=None):
    return map_labels(theirs.split(), TagSet(tuple(ours.split()), "spans"), table or {})


@pytest.mark.parametrize(
    ("theirs", "ours", "table", "expected"),
    [
        ("PER LOC", "PERSON PLACE", {}, {"PER": "PERSON", "LOC": "PLACE"}),
        ("person organization", "ORG PER", {}, {"person": "PER", "organization": "ORG"}),
        ("creative-work", "CREATIVE_WORK", {}, {"creative-work": "CREATIVE_WORK"}),
        ("PER LOC MISC", "per Location", {}, {"PER": "per", "LOC": "Location"}),
        ("PER", "PER GENE", {}, {"PER": "PER"}),
        ("LOC PLACE", "PLACE", {}, {"PLACE": "PLACE"}),
        ("PER MISC", "PER GENE", {"MISC": "O"}, {"PER": "PER", "MISC": "O"}),
        ("GPE LOC", "PLACE", {"GPE": "place"}, {"GPE": "PLACE", "LOC": "PLACE"}),
        ("PER LOC", "PERSON LOC", {"PER": "O"}, {"PER": "O", "LOC": "LOC"}),
    ],
)
def test_labels_that_match(theirs, ours, table, expected):
    assert mapped(theirs, ours, table) == expected


@pytest.mark.parametrize(
    ("theirs", "ours", "table", "message"),
    [
        ("PER LOC", "PER TOWN", {}, "model's LOC and the project's TOWN .* --label-map LOC=O,"),
        ("PER LOC", "WHO WHERE", {"PER": "WHO"}, "--label-map PER=WHO,LOC=O,"),
        ("PER LOC", "PER PLACE LOCATION", {}, "project's PLACE, LOCATION have no match"),
        ("PER GPE", "PER LOC", {}, "--label-map GPE=O,"),
        ("PER", "GENE", {"PER": "O"}, "drops all"),
        ("PER", "PERSON", {"PER": "PERSN"}, "did you mean 'PERSON'"),
    ],
)
def test_a_doubtful_match_is_left_to_the_user(theirs, ours, table, message):
    with pytest.raises(ConfigError, match=message):
        mapped(theirs, ours, table)
