import pytest

from tests.samples import TITLES


@pytest.fixture
def edges(tmp_path):
    (path := tmp_path / "mine.csv").write_text("term,concept\nZorblax,pear\n")
    return path


def test_knowledge_goes_in_with_the_index_or_later_and_comes_out_again(gistbit, name, quick, edges, tmp_path):
    assert gistbit("index", name, TITLES, "--teacher", "none", "--kb", edges).code == 0
    (synonyms := tmp_path / "synonyms.txt").write_text("levain => sourdough\n")
    assert "has 2 edges of yours" in gistbit("kb", "import", name, synonyms).err
    assert "Sourdough bread" in gistbit("search", name, "levain", "-k", 1).out
    assert gistbit("kb", "export", "-", "--index", name, "--source", "user").out.splitlines()[1:] == [
        "zorblax,isa,pear,1,",
        "levain,one_way_synonym,sourdough,1,",
    ]
    (shown,) = gistbit("kb", "show", "Pears", "--index", name, "--json").lines
    assert (shown["term"], shown["edges"][0]["target"], shown["instances"]) == ("pear", "fruit", ["zorblax"])
    assert gistbit("kb", "show", "--index", name, "--json").lines[0]["edges"]["user"]["synonym"] == 1
    assert "has 1 edges of yours" in gistbit("kb", "import", name, edges, "--replace").err
    assert "Name a file" in gistbit("kb", "import", name).error
    assert "has 0 edges of yours" in gistbit("kb", "import", name, "--replace").err


def test_a_file_can_be_tried_with_no_index(gistbit, quick, edges):
    (line,) = gistbit("explain", "zorblx", "--kb", edges, "--json").lines
    assert [(term["term"], term["typed"], term["concepts"][0]["name"]) for term in line["terms"]] == [
        ("zorblax", "zorblx", "pear")
    ]
    assert "pear 1" in gistbit("kb", "show", "zorblax", "--kb", edges).out
    assert "no term 'zorblax'" in gistbit("kb", "show", "zorblax").error


def test_a_bad_line_is_named_and_nothing_changes(gistbit, news, edges):
    edges.write_text("term,concept,weight\nzorblax,pear,1\nquux,pear,many\n")
    assert "line 3" in gistbit("kb", "import", news.name, edges).error
    assert gistbit("status", news.name, "--json").lines[0]["model"] == news.meta.model
