import base64
import json
import secrets
import socket
import ssl
import threading
from collections import Counter
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from gistbit import Index
from gistbit.gateway import dashboards_import
from gistbit.gateway.dashboards import saved_objects
from gistbit.store import catalog
from tests.samples import quick_fits, stored

TEXT = 'the "title" {{x}} <b>\\é'
DATE = "seen, * 'on'"
TEXTS = ["bake an apple", "a mouse squeak", "cheap pear", "click the mouse", "new york times"]
MAPPING = {
    "properties": {
        "reviews": {"type": "nested", "properties": {"on": {"type": "date"}}},
        "never": {"type": "date"},
        "unsorted": {"type": "date", "doc_values": False},
    }
}


@pytest.fixture(scope="module")
def index(client):
    documents = [
        {
            TEXT: f"{TEXTS[number % 5]} {number}",
            DATE: f"2020-01-{number + 1:02} 10:30",
            "due": f"{2290 + number}-01-01",
            "price": number,
            "notes": "long " * 20,
            "reviews": [{"on": "2021-01-01"}],
        }
        for number in range(20)
    ]
    with quick_fits():
        index = Index.create(
            f"test-{secrets.token_hex(4)}", documents, text=TEXT, client=client, teacher=None, mapping=MAPPING
        )
    yield index
    index.delete()


@pytest.fixture
def run(gistbit, index):
    return lambda *options: gistbit("dashboards", index.name, *options)


def of_type(objects, kind):
    return [one["attributes"] for one in objects if one["type"] == kind]


class Dashboards(BaseHTTPRequestHandler):
    """The import and the list of tenants, as Dashboards' source describes them."""

    def do_GET(self):
        self.server.state.seen.append(self)
        if self.path.endswith("/api/v1/auth/authinfo") and self.server.state.tenants:
            self.answer(200, {"tenants": dict.fromkeys(self.server.state.tenants, True)})
        else:
            self.answer(404, {"message": "Not Found"})

    def do_POST(self):
        state, url = self.server.state, urlsplit(self.path)
        state.seen.append(self)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if state.answer:
            return self.answer(*state.answer)
        if url.path != f"{state.base}/api/saved_objects/_import":
            return self.answer(404, {"message": "Not Found"})
        form = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        (file,) = form.get_payload()
        is_file = file.get_param("name", header="Content-Disposition") == "file"
        if not (is_file and file.get_filename().endswith(".ndjson") and self.headers["osd-xsrf"]):
            return self.answer(400, {"message": "Bad Request"})
        objects = [json.loads(line) for line in file.get_payload(decode=True).splitlines()]
        overwrite = parse_qs(url.query).get("overwrite") == ["true"]
        errors = [
            {"id": one["id"], "type": one["type"], "error": {"type": "conflict"}}
            for one in objects
            if one["id"] in state.objects and not overwrite
        ]
        if not errors:
            state.objects |= {one["id"]: one for one in objects}
        reply = {"success": not errors, "successCount": len(objects) - len(errors)}
        return self.answer(200, reply | ({"errors": errors} if errors else {}))

    def answer(self, status, body, location=None):
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def dashboards(answer=None, base="", tenants=(), tls=None):
    with HTTPServer(("127.0.0.1", 0), Dashboards) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        server.state = SimpleNamespace(
            url=url, answer=answer, base=base, tenants=tenants, objects={}, seen=[]
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.state
        finally:
            server.shutdown()


def test_every_reference_resolves_and_is_used(run):
    objects = run().lines
    assert Counter(one["type"] for one in objects) == {
        "index-pattern": 1,
        "search": 1,
        "visualization": 2,
        "dashboard": 1,
    }
    earlier = set()
    for one in objects:
        attributes = one["attributes"]
        source = json.loads(attributes.get("kibanaSavedObjectMeta", {}).get("searchSourceJSON", "{}"))
        used = [panel["panelRefName"] for panel in json.loads(attributes.get("panelsJSON", "[]"))]
        used += [source["indexRefName"]] if one["type"] in ("search", "visualization") else []
        assert used == [reference["name"] for reference in one["references"]]
        assert {(reference["type"], reference["id"]) for reference in one["references"]} <= earlier
        earlier.add((one["type"], one["id"]))
    assert {panel["id"] for panel in objects[-1]["references"]} == {one["id"] for one in objects[1:-1]}


def test_the_charts_count_the_documents_concepts_and_related_terms(run, index):
    objects = run().lines
    (pattern,) = of_type(objects, "index-pattern")
    countable = {field["name"] for field in json.loads(pattern["fields"]) if field["aggregatable"]}
    sources = stored(index).values()
    for chart, key in zip(of_type(objects, "visualization"), ("concepts", "related"), strict=True):
        metric, bucket = json.loads(chart["visState"])["aggs"]
        asked = bucket["params"]
        assert asked["orderBy"] == metric["id"]
        assert asked["field"] in countable
        terms = {
            "field": asked["field"],
            "size": asked["size"],
            "order": {f"_{metric['type']}": asked["order"]},
        }
        reply = index.client.search(index=pattern["title"], body={"aggs": {"top": {bucket["type"]: terms}}})
        counts = {one["key"]: one["doc_count"] for one in reply["aggregations"]["top"]["buckets"]}
        assert len(counts) > 1
        assert counts == Counter(value for source in sources for value in source["gistbit"].get(key, []))


def test_discover_gets_the_searchs_columns_and_none_of_our_internal_fields(run, index):
    objects = run().lines
    (pattern,), (search,) = of_type(objects, "index-pattern"), of_type(objects, "search")
    excludes = [one["value"] for one in json.loads(pattern["sourceFilters"])]
    reply = index.client.search(index=pattern["title"], body={"size": 20, "_source": {"excludes": excludes}})
    sources = [hit["_source"] for hit in reply["hits"]["hits"]]
    assert {key for source in sources for key in source["gistbit"]} == {"concepts", "related"}
    assert search["columns"] == [TEXT, "gistbit.concepts"]
    assert all(source[TEXT] for source in sources)


def test_the_pattern_lists_the_fields_with_their_types(run):
    (pattern,) = of_type(run().lines, "index-pattern")
    fields = {field["name"]: field for field in json.loads(pattern["fields"])}
    assert {name: (field["type"], field["aggregatable"]) for name, field in fields.items()} == {
        "_id": ("string", True),
        "_index": ("string", True),
        "_score": ("number", False),
        "_source": ("_source", False),
        TEXT: ("string", False),
        DATE: ("date", True),
        "due": ("date", True),
        "never": ("date", True),
        "unsorted": ("date", False),
        "price": ("number", True),
        "notes": ("string", False),
        "notes.keyword": ("string", True),
        "reviews.on": ("date", True),
        "gistbit.concepts": ("string", True),
        "gistbit.related": ("string", True),
    }
    assert {name: field["subType"] for name, field in fields.items() if "subType" in field} == {
        "notes.keyword": {"multi": {"parent": "notes"}},
        "reviews.on": {"nested": {"path": "reviews"}},
    }
    assert "timeFieldName" not in pattern


@pytest.mark.parametrize(
    ("field", "period"),
    [
        (DATE, (True, "2020-01-01T10:30:00.000Z", "now")),
        ("due", (True, "2290-01-01T00:00:00.000Z", "2309-01-01T00:00:00.000Z")),
        ("never", (False, None, None)),
    ],
)
def test_with_a_time_field_the_dashboard_opens_on_every_document(run, field, period):
    objects = run("--time-field", field).lines
    (pattern,), (dashboard,) = of_type(objects, "index-pattern"), of_type(objects, "dashboard")
    assert pattern["timeFieldName"] == field
    assert tuple(map(dashboard.get, ("timeRestore", "timeFrom", "timeTo"))) == period


@pytest.mark.parametrize("field", ["price", "absent", "*", "", "reviews.on", "unsorted"])
def test_a_time_field_must_be_a_date_that_sorts(run, field):
    assert f"Choose from 'due', 'never', {DATE!r}." in run("--time-field", field).error


def test_ids_depend_on_the_name_alone(run, index):
    def ids(objects):
        return {one["id"] for one in objects}

    build = catalog.require(index.client, index.name).build
    index.client.indices.put_alias(index=build, name=f"{index.name}-view")
    view = saved_objects(index.client, catalog.require(index.client, f"{index.name}-view"))
    assert of_type(view, "index-pattern")[0]["title"] == f"{index.name}-view"
    assert ids(run().lines) == ids(run("--time-field", "due").lines)
    assert len(ids(run().lines) | ids(view)) == 10


def test_a_file_holds_what_is_printed(run, tmp_path):
    assert run("--out", tmp_path / "news.ndjson").lines == []
    assert (tmp_path / "news.ndjson").read_text() == run().out
    assert "Cannot write" in run("--out", tmp_path / "absent" / "news.ndjson").error


def test_a_second_import_keeps_edits_and_restores_what_was_deleted(run):
    objects = {one["id"]: one for one in run().lines}
    *_, search, dashboard = objects
    with dashboards() as server:
        first = run("--import", server.url)
        assert (first.lines, server.objects) == ([], objects)
        assert f"{server.url}/app/dashboards#/view/{dashboard}" in first.err
        assert "Kept 5" in run("--import", server.url).err

        server.objects[dashboard] = "edited"
        del server.objects[search]
        assert "Imported 1 of 5" in run("--import", server.url).err
        assert server.objects == objects | {dashboard: "edited"}

        assert "Imported 5 of 5" in run("--import", server.url, "--replace").err
        assert server.objects == objects


@pytest.mark.parametrize("path", ["/_dashboards", "/_dashboards/", "/_dashboards/app/home?a=b#/view"])
def test_a_base_path_is_kept(run, path):
    with dashboards(base="/_dashboards") as server:
        assert "base path" in run("--import", server.url).error
        assert run("--import", server.url + path).code == 0
    assert len(server.objects) == 5


def test_dashboards_gets_its_own_credentials_and_never_the_clusters(run, monkeypatch):
    monkeypatch.setenv("GISTBIT_USER", "cluster")
    monkeypatch.setenv("GISTBIT_PASSWORD", "s3cret")
    with dashboards() as server:
        assert "GISTBIT_DASHBOARDS_PASSWORD" in run("--import", server.url, "--dashboards-user", "ann").error
        run("--import", server.url)
        in_url = run("--import", server.url.replace("//", "//ann:p%40ss%E2%82%AC@"))
        monkeypatch.setenv("GISTBIT_DASHBOARDS_PASSWORD", "p@ss€")
        run("--import", server.url, "--dashboards-user", "ann")
    basic = f"Basic {base64.b64encode('ann:p@ss€'.encode()).decode()}"
    assert [request.headers["Authorization"] for request in server.seen] == [None, basic, basic]
    assert f"at {server.url}/app" in in_url.err


def test_a_tenant_is_checked_before_anything_is_stored(run):
    with dashboards(tenants=["sales team"]) as server:
        assert "global, private, sales team" in run("--import", server.url, "--tenant", "sale").error
        assert not server.objects
        assert "?security_tenant=sales%20team#" in run("--import", server.url, "--tenant", "sales team").err
    assert (server.seen[-1].command, server.seen[-1].headers["securitytenant"]) == ("POST", "sales team")
    with dashboards() as server:
        assert "security plugin" in run("--import", server.url, "--tenant", "global").error


def test_a_private_authority_is_trusted_only_when_named(run, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with dashboards(tls=tls) as server:
        assert "--dashboards-ca-file" in run("--import", server.url).error
        assert run("--import", server.url, "--dashboards-ca-file", tmp_path / "ca.pem").code == 0
    assert len(server.objects) == 5


def failure(**error):
    return 200, {"success": False, "errors": [{"id": "a", "type": "search", "error": error}]}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (failure(type="unknown", message="index\nis read-only"), "refused the search: index is read-only"),
        (failure(type="missing_references"), "refused the search: missing_references"),
        (failure(type="conflict"), "Run this one again"),
        ((200, {"success": False}), "gave no reason"),
        ((200, "<html></html>"), "does not answer like Dashboards"),
        ((200, ["success"]), "does not answer like Dashboards"),
        ((401, "Unauthorized"), "check --dashboards-user"),
        ((403, {"message": "no permissions for [x]"}), "403: no permissions for [x]"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_password(run, answer, message):
    with dashboards(answer) as server:
        error = run("--import", server.url.replace("//", "//ann:s3cret@")).error
    assert message in error
    assert "s3cret" not in error


def test_a_redirect_is_reported_and_not_followed(run):
    with dashboards() as other, dashboards((307, "", other.url)) as server:
        assert f"redirects to {other.url}" in run("--import", server.url).error
    assert not other.seen


def test_a_dashboards_that_is_down_or_silent(run, monkeypatch):
    monkeypatch.setattr(dashboards_import, "TIMEOUT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        assert "refused" in run("--import", url).error
        port.listen()
        assert "did not answer in time" in run("--import", url).error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--import", "localhost:5601"], "must look like"),
        (["--import", ""], "must look like"),
        (["--import", "URL/cret@x"], "must look like"),
        (["--import", "URL:cret"], "must look like"),
        (["--import", "URL", "--dashboards-ca-file", "absent.pem"], "no CA file"),
        (["--import", "URL", "--tenant", "a\r\nb"], "cannot be sent"),
        (["--tenant", "global"], "need --import"),
        (["--replace"], "need --import"),
    ],
)
def test_bad_options_are_refused_before_any_request(run, options, message):
    with dashboards() as server:
        error = run(*(option.replace("URL", server.url) for option in options)).error
    assert message in error
    assert "cret" not in error
    assert not server.seen


def test_an_absent_index(gistbit, name):
    assert "There is no index" in gistbit("dashboards", name).error
