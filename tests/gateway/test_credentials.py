"""Before the real node stands a mock that checks who may do what, as a security plugin would."""

import base64
import json
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.gateway.running import clause, forwarded, found, mock, serving
from tests.samples import ids, titles

TEXT = "cheap flights"
JSON = [("Content-Type", "application/json")]


def login(user):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:secret".encode()).decode()}


@pytest.fixture(scope="module")
def secured(url, news):
    """Ann may search `news`, and a wildcard shows her only that. Wes may write, and read nothing."""
    seen, users = [], {login(user)["Authorization"]: user for user in ("own", "ann", "wes")}

    def answer(request):
        user, path = users.get(request.headers["Authorization"]), unquote(request.path).partition("?")[0]
        seen.append((user, request.command, path, request.body))
        if user is None:
            return 401, [*JSON, ("WWW-Authenticate", "Basic")], b'{"error": {"reason": "who?"}}'
        if user == "ann" and path in (f"/{news.name}/_search", "/test-*/_search"):
            request.path = f"/{news.name}/_search"
        elif user != "own" and not (user == "wes" and "/_update/" in path):
            return 403, JSON, b'{"error": {"reason": "no permissions"}}'
        return forwarded(request, url)

    with mock(answer) as front, serving(front, "--user", "own", "--password", "secret") as gateway:
        yield SimpleNamespace(gateway=gateway, seen=seen, url=front)


def test_the_gateways_own_credentials_only_read_mappings_and_models(secured, news):
    body = {"query": {"gistbit": {"like": 1}}, "track_total_hits": True}
    assert found(secured.gateway.post(f"/{news.name}/_search", body, login("ann"))) == ids(
        news.similar(1, matching=True)
    )
    own = [(method, path) for user, method, path, _ in secured.seen if user == "own"]
    assert {method for method, _ in own} == {"GET"}
    assert not [
        path for _, path in own if "_search" in path or ("_doc" in path and "gistbit-models" not in path)
    ]


@pytest.mark.parametrize(("headers", "status"), [({}, 401), (login("ann"), 403)])
def test_a_closed_index_looks_like_a_foreign_or_an_absent_one(secured, dated, foreign, headers, status):
    assert secured.gateway.post(
        f"/{dated.name}/_search", {"query": clause(TEXT)}, login("own")
    )  # fills the caches
    requests = [
        ("/NAME/_search", {"query": clause(TEXT)}),
        ("/NAME/_search", {"query": {"gistbit": {"like": "absent"}}}),
        ("/NAME/_search", {"query": {"match": {"gistbit": ["malformed"]}}}),
        ("/NAME/_search/template", {"id": "gistbit-hash", "params": {"mode": 5}}),
        ("/NAME/_doc/1", {"title": TEXT}),
        ("/NAME/_msearch", [{}, {"query": {"match": {"gistbit": TEXT}}}]),
        ("/_gistbit/NAME/params", {"query": TEXT}),
        ("/_gistbit/NAME/search", {}),
    ]
    replies = [
        secured.gateway.send("POST", path.replace("NAME", name), body, headers)
        for name in (dated.name, foreign, "test-absent")
        for path, body in requests
    ]
    assert {reply.status for reply in replies} == {status}
    assert len({(reply.data, reply.headers.get("WWW-Authenticate")) for reply in replies}) == 1


def test_a_wildcard_is_rewritten_for_the_readable_indexes_alone(secured, news, dated):
    secured.seen.clear()
    response = secured.gateway.post("/test-*/_search", {"query": clause(TEXT), "profile": True}, login("ann"))
    assert found(response) == ids(news.search(TEXT))
    sent = b"".join(body for user, _, _, body in secured.seen if user == "ann").decode() + json.dumps(
        response
    )
    assert news.meta.model in sent
    assert dated.meta.model not in sent
    assert dated.name not in json.dumps(response)


def test_the_page_lists_only_what_the_caller_may_read(secured, news, dated):
    assert secured.gateway.send("GET", "/_gistbit/indexes", None, login("ann")).json() == {
        "indexes": [news.name]
    }
    assert secured.gateway.send("GET", "/_gistbit/indexes").status == 401


def test_a_caller_who_may_not_read_leaves_a_changed_text_pending(secured, create):
    index = create(titles()[:30], text="title")
    for id, script in ((1, "ctx._source.title = 'pear'"), (2, "ctx._source.n = 1")):
        secured.gateway.post(f"/{index.name}/_update/{id}?refresh=true", {"script": script}, login("wes"))
    assert index.status().pending == 1


def test_a_strangers_write_is_not_encoded_and_loads_no_model(secured, create):
    index = create(titles()[:30], text="title", seed=72)
    secured.seen.clear()
    for path, body in (("_doc/1", {"title": TEXT}), ("_bulk", [{"index": {}}, {"title": TEXT}])):
        assert secured.gateway.send("POST", f"/{index.name}/{path}", body).status == 401
    assert [body for user, _, _, body in secured.seen if user is None] == [b"", b""]
    assert not [path for _, _, path, _ in secured.seen if index.meta.model in path]


def test_a_gateway_without_credentials_says_so_and_still_passes_the_rest(secured, news):
    with serving(secured.url) as gateway:
        path = f"/{news.name}/_search"
        assert found(gateway.post(path, {"query": {"match": {"title": "apple"}}}, login("ann")))
        assert "own credentials" in gateway.error(
            path, {"query": {"match": {"gistbit": TEXT}}}, 503, login("ann")
        )
        assert gateway.send("GET", "/_gistbit/health").status == 503
        update = {"doc": {"title": "it would keep its code"}}
        assert "own credentials" in gateway.error(f"/{news.name}/_update/1", update, 503, login("wes"))


@pytest.mark.parametrize("signs", [False, True])
def test_callers_requests_are_signed_only_on_request(dummy_aws_keys, signs):
    seen = []
    with (
        mock(lambda request: seen.append(request) or (200, JSON, b"{}")) as url,
        serving(url, "--aws-region", "eu-west-1", *["--sign-for-callers"] * signs) as gateway,
    ):
        gateway.post("/_analyze?text=a%20b&a=%2A", body := b"x" * 100_000, {"Authorization": "mine"})
    (request,) = seen
    if not signs:
        assert request.headers["Authorization"] == "mine"
        return
    expected = AWSRequest("POST", url + request.path, {"X-Amz-Date": request.headers["X-Amz-Date"]}, body)
    expected.context["timestamp"] = request.headers["X-Amz-Date"]
    amazon = SigV4Auth(Credentials("DUMMY", "dummy"), "es", "eu-west-1")
    signature = amazon.signature(
        amazon.string_to_sign(expected, amazon.canonical_request(expected)), expected
    )
    assert request.headers["Authorization"].endswith(f"Signature={signature}")


def test_a_role_that_hides_fields_gets_no_document_written_back(url, client, create):
    def as_the_security_plugin(request):
        if "/_update/" not in request.path:
            return forwarded(request, url)
        reason = "Update is not supported when FLS or DLS or Fieldmasking is activated"
        return 500, JSON, json.dumps({"error": {"type": "security_exception", "reason": reason}}).encode()

    index = create(titles()[:30], text="title")
    client.ingest.put_pipeline(id=index.name, body={"processors": [{"uppercase": {"field": "title"}}]})
    with mock(as_the_security_plugin) as front, serving(front) as gateway:
        reply = gateway.post(f"/{index.name}/_doc?pipeline={index.name}", {"title": "pear"})
    client.ingest.delete_pipeline(id=index.name)
    stored = client.get(index=index.name, id=reply["_id"])
    assert (stored["_source"]["title"], stored["_seq_no"], index.status().pending) == ("PEAR", 30, 1)
