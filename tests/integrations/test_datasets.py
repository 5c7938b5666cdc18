import pytest
from datasets import Dataset

import seqal


@pytest.fixture(params=["ClassLabel", "string"])
def dataset(request, small):
    if request.param == "ClassLabel":
        return seqal.to_dataset(small)
    return Dataset.from_dict({"tokens": list(small.corpus), "ner_tags": small.sentence_tags()})


def test_a_data_set_goes_through_a_project(new_project, dataset, small):
    project = new_project(pool=dataset, labelled=dataset.select(range(50)))
    assert list(project.pool) == list(small.corpus)
    back = seqal.to_dataset(project.export())
    names = back.features["ner_tags"].feature.names
    rows = [(row["tokens"], [names[tag] for tag in row["ner_tags"]]) for row in back]
    assert rows == list(small)[:50]


def test_a_model_takes_a_data_set(dataset, tiny):
    model = seqal.train(dataset, settings=tiny)
    assert model.evaluate(dataset).f1 > 0.6
    assert model.tag(dataset) == model.tag(seqal.formats.from_dataset(dataset))


def test_the_project_imports_no_large_library(python):
    large = {"datasets", "pyarrow", "spacy", "torch"}
    assert (
        python("-c", f"import sys, seqal.project; print({large} & set(sys.modules))") == "set()\n"
    )
