import gzip
import io
import logging
import subprocess
import sys

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.errors import InputError
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.formats import Format, read_edges, write_edges

ISA, COOCCURS, SYNONYM = Relation
FRUIT = [Edge("Apple", ISA, "fruit", 26), Edge("crème brûlée", ISA, "pâtisserie", 0.5)]
MIXED = [
    Edge("apple", ISA, "fruit", 3, "fruit"),
    Edge("apple", COOCCURS, "pie", 0.25),
    Edge("tv", SYNONYM, "telly"),
    Edge("telly", SYNONYM, "tv"),
    Edge("ipod", SYNONYM, "player"),
]


def both(term, relation, target):
    return [Edge(term, relation, target), Edge(target, relation, term)]


@pytest.fixture(autouse=True)
def listen(caplog):
    caplog.set_level(logging.INFO, "gistbit")


@pytest.fixture
def edges(tmp_path):
    def write_and_read(name, content, format=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_edges(tmp_path / name, format))

    return write_and_read


TABLES = {
    "a.csv": "term,concept,weight\nApple,fruit,26\ncrème brûlée,pâtisserie,0.5\n",
    "excel.csv": "Food;;\r\n;;\r\nParent;Child;COUNT\r\nfruit;Apple;26\r\npâtisserie;crème brûlée;0,5\r\n",
    "typed.txt": "# ours, mostly\nfrom, to, weight\n Apple , fruit, 26\n\ncrème brûlée, pâtisserie, .5",
    "a.tsv": "source\tterm\tconcept\tweight\nx\tApple\tfruit\t26\ny\tcrème brûlée\tpâtisserie\t0.5\n",
    "tree.csv": "concept|broader|count\nApple|fruit|26\ncrème brûlée|pâtisserie|0.5\n",
    "headerless.csv": "Apple,fruit,26\ncrème brûlée,pâtisserie,0.5\n",
    "probase.txt": "fruit\tApple\t26\npâtisserie\tcrème brûlée\t0.5\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", TABLES)
def test_every_table_gives_the_same_edges(edges, name, encoding):
    data = TABLES[name].encode(encoding)
    assert edges(name, data) == edges(f"{name}.gz", gzip.compress(data)) == FRUIT


def test_relations_have_many_spellings_and_synonyms_go_both_ways(edges):
    rows = "a,IsA,b,x\na,rdfs:subClassOf,c\na,,d\na,Related To,e\na,same_as,f\na,one_way_synonym,g\n"
    assert edges("a.csv", "subject,predicate,object,sense\n" + rows) == [
        Edge("a", ISA, "b", 1, "x"),
        Edge("a", ISA, "c"),
        Edge("a", ISA, "d"),
        Edge("a", COOCCURS, "e"),
        *both("a", SYNONYM, "f"),
        Edge("a", SYNONYM, "g"),
    ]


def test_loops_and_zero_weights_are_skipped_and_cycles_kept(edges):
    assert edges("a.csv", "term,concept,weight\na,A,1\na,c,0\na,b,\nb,a,1\n") == both("a", ISA, "b")


def test_quotes_in_probase_are_text(edges):
    assert edges("a.tsv", 'album\t"Heroes"\t2\n') == [Edge('"Heroes"', ISA, "album", 2)]


def test_a_mined_phrase_of_spaces_is_skipped(edges, caplog):
    assert edges("a.tsv", "fruit\tapple  \t2E+01\n \tgas\t2\n") == [Edge("apple", ISA, "fruit", 20)]
    assert "Skipped 1 lines" in caplog.text


def test_a_bare_pair_is_read_by_its_suffix_and_the_guess_is_told(edges, caplog):
    assert edges("a.csv", "tv,set\n") == edges("a", "tv\tset\n", Format.CSV) == [Edge("tv", ISA, "set")]
    assert "'tv' isa 'set'" in caplog.text
    assert edges("a.txt", "tv,set\n") == both("tv", SYNONYM, "set")
    assert "as solr: 'tv' synonym 'set'" in caplog.text


def test_solr_rules(edges, caplog):
    rules = "# a, b\n\nTV, telly,\ni-pod, i pod => ipod, player\n1\\,000 => a\\=>b\\\\\ncouch;sofa\n"
    assert edges("rules", rules) == [
        *both("TV", SYNONYM, "telly"),
        *(Edge(term, SYNONYM, target) for term in ("i-pod", "i pod") for target in ("ipod", "player")),
        Edge("1,000", SYNONYM, "a=>b\\"),
    ]
    assert "line 6" in caplog.text


def graphml(links, kind=networkx.MultiDiGraph, nodes=()):
    graph = kind()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(links)
    return "\n".join(networkx.generate_graphml(graph))


def test_graphml_names_nodes_and_skips_other_relations(edges, caplog):
    links = [
        (1, 2, {"relation": "is_a", "weight": 2.5, "sense": "fruit"}),
        (1, "tree", {"relation": "part_of"}),
        (1, "food", {}),
        (1, "pie", {"cooccurs": 0.25, "synonym": 0.5, "isa": 0.0}),
    ]
    assert edges("a.xml", graphml(links, nodes=[(1, {"label": "apple"}), (2, {"Name": "fruit"})])) == [
        Edge("apple", ISA, "fruit", 2.5, "fruit"),
        Edge("apple", ISA, "food"),
        Edge("apple", COOCCURS, "pie", 0.25),
        Edge("apple", SYNONYM, "pie", 0.5),
    ]
    assert "1 edges of other relations, such as 'part_of'" in caplog.text


def test_an_undirected_edge_goes_both_ways(edges):
    content = graphml([("a", "b", {"relation": "related"})], networkx.Graph)
    assert edges("a.graphml", content) == both("a", COOCCURS, "b")


SKOS = "http://www.w3.org/2004/02/skos/core#"
RDF = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}">%s</rdf:RDF>'
LABELLED = RDF % "<s:Concept><s:prefLabel>café</s:prefLabel><s:altLabel>bar%s</s:altLabel></s:Concept>"


def test_skos_joins_labels_of_one_language(edges, caplog):
    thesaurus = f"""@prefix s: <{SKOS}> .
        <cat> s:prefLabel "cat"@en, "Katze"@de ; s:altLabel "kitty"@en-GB ; s:hiddenLabel "Kaze"@de ;
            s:broader <pet>, <unlabelled> ; s:related <milk> .
        <pet> s:prefLabel "pet"@en, "Haustier"@de, "lemmikki"@fi ; s:narrower <cat>, <dog> .
        <dog> s:prefLabel "dog"@en .
        <milk> s:prefLabel "milk"@en ."""
    assert edges("thesaurus", thesaurus) == sorted(
        [
            Edge("cat", ISA, "pet"),
            Edge("Katze", ISA, "Haustier"),
            Edge("dog", ISA, "pet"),
            *both("cat", COOCCURS, "milk"),
            *both("cat", SYNONYM, "kitty"),
            *both("Katze", SYNONYM, "Kaze"),
        ]
    )
    assert "Skipped 1 links" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_xml_is_read_in_the_encoding_that_it_declares(edges, encoding):
    start = f'<?xml version="1.0" encoding="{encoding}"?>\n'
    assert edges("a.xml", (start + LABELLED % "").encode(encoding)) == both("bar", SYNONYM, "café")
    assert edges("a.xml", (start + graphml([("a", "b")]).replace('"b"', '"café"')).encode(encoding)) == [
        Edge("a", ISA, "café")
    ]


@pytest.mark.parametrize(
    "body",
    [LABELLED % "&e;", graphml([("a", "b", {"sense": "HERE"})]).replace("HERE", "&e;")],
    ids=["skos", "graphml"],
)
def test_an_external_entity_is_refused(edges, tmp_path, body):
    (tmp_path / "other").write_text("words")
    with pytest.raises(InputError, match="undefined entity"):
        edges("a.xml", f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>{body}')


HEADER = "term,concept,weight,relation\na,b\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *(
            ("a.csv", f'{HEADER}a,c,"{bad}"', "line 3 has the weight")
            for bad in ("-1", "nan", "inf", "x", "1,234")
        ),
        ("a.csv", HEADER + "a, \n", "line 3 has an empty name"),
        ("a.csv", HEADER + "a," + "b" * 201, "line 3 has a name of 201 characters"),
        ("a.csv", HEADER + "a,b,1,part_of", "line 3 has the unknown relation 'part_of'"),
        ("a.csv", HEADER + "a,b,1,isa,c", "line 3 has 5 cells"),
        ("a.csv", "term,concept,Concept\na,b,c\n", "two columns are named 'Concept'"),
        ("a.csv", "category,product\nfruit,apple\n", "line 1 is not a header"),
        ("a.csv", "tv,telly,television\n", "line 1 is not a header"),
        ("a.csv", "term,concept\n", "no edges"),
        ("a.csv", "", "empty"),
        ("a.csv", "/a/[/r/IsA/,/c/en/a/,/c/en/b/]\t/r/IsA\t/c/en/a\t/c/en/b\t{}\n", "ConceptNet"),
        ("a", "tv,television\n", "--format"),
        ("a.tsv", "apple\tfruit\n", "--format"),
        ("a.csv", "apple\tfruit\t3\n", "--format"),
        ("a.txt", "apple,fruit,3\n", "--format"),
        ("a.tsv", "fruit\tapple\t3\n\nfruit\tpear\n", "line 3 is not a concept, an instance and a count"),
        ("a.txt", "a, b\na => b => c\n", "line 2 has more than one =>"),
        ("a.tsv", "fruit\tapple\t3\n\tpear\t2\n", "line 2 has an empty name"),
        ("a.tsv", "fruit\tapple\t1.200\n", "line 1 has the ambiguous weight 1.200. Write 1200 or 1.2000"),
        ("a.csv", "term;concept;weight\na;b;1.200\n", "line 2 has the ambiguous weight"),
        ("a.txt", "a =>\n", "line 1 has an empty name"),
        ("a.txt", ",".join(f"n{number}" for number in range(201)), "line 1 has a group of 201"),
        ("a.graphml", "<graphml>\n<graph>", "not valid GraphML.*line 2"),
        ("a.graphml", graphml([("a", "b", {"weight": -1})]), "from 'a' to 'b' has the weight '-1'"),
        ("a.graphml", graphml([("a", "b")], networkx.Graph), "no direction"),
        ("a.ttl", "<a> <b> <c> .\n<a> oops .\n", "not valid Turtle.*line 2"),
        ("a.skos", '{"@context": {}}', "JSON-LD"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_named_with_its_fault_in_one_line(edges, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}") as caught:
        edges(name, content)
    assert "\n" not in str(caught.value)


names = (
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf", "Cn"]), max_size=8)
    | st.lists(st.sampled_from([*"\n\t\"',;|\\#<&=+-@ a1é", "=>", "term", "concept"]), max_size=5).map(
        "".join
    )
).map(str.strip)
any_edge = st.builds(
    Edge,
    names.filter(bool),
    st.sampled_from(Relation),
    names.filter(bool),
    st.just(1.234) | st.floats(1e-300, 1e300),
    names,
).filter(lambda edge: edge.term.lower() != edge.target.lower())


@pytest.mark.parametrize(
    "name", ["a.csv", "a.tsv.gz", "a.graphml", "a.ttl", "a.rdf", "a.nt", "a.probase", "a.txt"]
)
@given(written=st.lists(any_edge, min_size=1, max_size=6))
def test_what_is_written_reads_back(tmp_path, name, written):
    if name in ("a.ttl", "a.rdf", "a.nt"):
        written = list({edge for link in written for edge in both(*link[:3])})
    elif name in ("a.probase", "a.txt"):
        written = [
            Edge(" ".join(term.split()), relation, f"x{' '.join(target.split())}", weight)
            for term, _, target, amount, _ in written
            for relation, weight in [(ISA, amount) if name == "a.probase" else (SYNONYM, 1)]
        ]
    assert write_edges(iter(written), tmp_path / name) == len(written)
    assert sorted(read_edges(tmp_path / name)) == sorted(written)


@pytest.mark.parametrize(
    ("format", "kept", "notice"),
    [
        (Format.CSV, MIXED, "1 of 6 edges."),
        (Format.GRAPHML, MIXED, "1 of 6 edges."),
        (Format.PROBASE, [Edge("apple", ISA, "fruit", 3)], "5 of 6 edges, the senses of 1 edges."),
        (Format.SKOS, [Edge("apple", ISA, "fruit"), *MIXED[2:4]], "3 of 6 edges, the weights of 1 edges"),
        (Format.SOLR, MIXED[2:], "3 of 6 edges."),
    ],
)
def test_a_pipe_carries_what_its_format_holds(capsysbinary, monkeypatch, caplog, format, kept, notice):
    assert write_edges([*MIXED, Edge("a\0", ISA, "b")], "-", format) == len(kept)
    [message] = caplog.messages
    assert notice in message
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(capsysbinary.readouterr().out)))
    assert sorted(read_edges("-")) == sorted(kept)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    marked = ["=1+1", "@home", "-ism", "007", "1e5", "9/11", "TRUE", "march 1", "4 july", "'=a"]
    plain = ["'til death", "3d printer", "march"]
    write_edges([Edge(name, ISA, "x") for name in marked + plain], tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == [f"'{name}" for name in marked] + plain
    assert [edge.term for edge in read_edges(tmp_path / "a.csv")] == marked + plain


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield from FRUIT
        raise OSError("No space left")

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError, match=r"Cannot write .*a\.csv: No space left"):
        write_edges(failing(), tmp_path / "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_graph_libraries_load_only_when_used():
    check = "import sys, gistbit.kb.formats; assert not {'networkx', 'rdflib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
