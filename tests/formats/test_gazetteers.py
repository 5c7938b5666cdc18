import pytest

from seqal.errors import InputError
from seqal.formats.gazetteers import read_entries, read_own_entries
from seqal.tagset import TagSet

PEOPLE = [f"Smith{n}, John{n}" for n in range(200)]


@pytest.fixture
def read(tmp_path):
    def entries(text):
        (tmp_path / "list.txt").write_text(text)
        return " | ".join(map("=".join, read_own_entries(tmp_path / "list.txt")))

    return entries


@pytest.mark.parametrize(
    "text",
    [
        "New York\tcity\nOslo\tcity\nAna\tname\n",
        "New York,City\nOslo,City\nAna,Name\n",
        "# Mine\nNew York CITY\nOslo CITY\nAna NAME\n",
        "New York\tcity\t1\nOslo\tcity\t1\nAna\tname\t1\n",
        "My list\nPhrase;Type\n\nNew York;City\nOslo;city\nAna;NAME\n",
        "Names\nphrase,kind\nNew York,city\nOslo,city\nAna,name\n",
        "kind,id,entity\r\ncity,1,New York\r\ncity,2,Oslo\r\nname,3,Ana\r\n",
        "place\ttype\nNew York\tcity\nOslo\tcity\nAna\tname\n",
        "```tsv\nNew York\tcity\nOslo\t\uff43ity\nAna\tname\n```\n",
        "phrase kind\nNew York city\nOslo city\nAna name\n",
    ],
)
def test_ways_to_write_one_list(text, read, caplog):
    assert read(text) == "New York=city | Oslo=city | Ana=name"
    assert "read 3 phrases of 2 kinds: city, name" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Smith, John\nDoe, Jane\n", "Smith, John=list | Doe, Jane=list"),
        ("\n".join(PEOPLE), " | ".join(f"{one}=list" for one in PEOPLE)),
        ("Smith, John, PER\nDoe, Jane, PER\n", "Smith, John=per | Doe, Jane=per"),
        ("Wa\tPER\nWa\tLOC\nWa\tORG\nOslo\tLOC\n", "Wa=per | Wa=loc | Wa=org | Oslo=loc"),
        ("Paris\tLOC\nRome\nOslo\n", "Paris=loc | Rome=list | Oslo=list"),
        ("Paris,LOC\nRome\nOslo\n", "Paris=loc | Rome=list | Oslo=list"),
        ("Ajax\tsports team\nRome\tcity\n", "Ajax=sports team | Rome=city"),
        ("Paris\tentity\nRome\tentity\n", "Paris=entity | Rome=entity"),
        ("Baker Street\nHigh Street\n", "Baker Street=list | High Street=list"),
        ("phrase\nLeeds FC\nHull FC\n", "Leeds FC=list | Hull FC=list"),
    ],
    ids=range(10),
)
def test_what_is_a_kind_and_what_is_part_of_the_phrase(text, expected, read):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Smith, John\nSmith, Jane\n", "the kind may come first"),
        ("aspirin\tD001\tPill\nflu\tD002\tIllness\n", "column 2 is too varied"),
        ("Paris LOC\nRome LOC\nOslo\n", "the last word may be a kind"),
        ("Paris city\nNew York city\n", "the last word may be a kind"),
    ],
)
def test_an_ambiguous_list_is_refused(text, cause, read):
    with pytest.raises(InputError, match=rf"list\.txt:1: .*{cause}.*header"):
        read(text)


@pytest.mark.parametrize("kinds", [("PER", "LOC"), ("Person", "Location"), ("CREW", "PORT")])
@pytest.mark.parametrize(
    "row",
    [
        "{kind}\t{phrase}",
        "{kind},{phrase}",
        "{kind};{phrase};3",
        "{phrase}\t{kind}",
        "{phrase}|{kind}",
        "{phrase}, {kind}",
        "{number}\t{phrase}\t{kind}",
        "Q{number},{phrase},{kind}",
        "{phrase}\tD00{number}\t{kind}",
    ],
)
@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_labeler_and_a_head_read_a_list_alike(row, kinds, count, tmp_path):
    person, place = kinds
    entries = [("Ana Reyes", person), ("Oslo", place), ("Bo", person), ("New York", place)][:count]
    rows = (row.format(phrase=a, kind=b, number=n) for n, (a, b) in enumerate(entries))
    (path := tmp_path / "list.txt").write_text("\n".join(rows))
    assert read_entries(path, TagSet(kinds)) == entries
    assert read_own_entries(path) == [(phrase, kind.lower()) for phrase, kind in entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ORG\tIBM\nORG\tNATO\nLOC\tUSA\n", "IBM=org | NATO=org | USA=loc"),
        ("TF\tMYC\nTF\tJUN\n", "MYC=tf | JUN=tf"),
        ("city,New York\ncity,Oslo\nname,Ana\n", "New York=city | Oslo=city | Ana=name"),
        ("NAME\tAna\nNAME\tBo\n", "Ana=name | Bo=name"),
        ("PER Ana Reyes\nLOC Oslo\n", "Ana Reyes=per | Oslo=loc"),
        ("LOC,Washington, D.C.\nPER,Ada\n", "Washington, D.C.=loc | Ada=per"),
        ("Gene Kelly\nGene Wilder\n", "Gene Kelly=list | Gene Wilder=list"),
    ],
)
def test_the_kind_may_come_first(text, expected, read):
    assert read(text) == expected


def test_a_kind_needs_a_phrase(read):
    with pytest.raises(InputError, match=r"list\.txt:3: ',city' has no phrase"):
        read("phrase,kind\nOslo,city\n,city\n")
