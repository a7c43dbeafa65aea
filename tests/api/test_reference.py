import re

from starlette.testclient import TestClient

from clawlive_api.app import create_app


def test_the_reference_names_every_route_and_field_and_loads_nothing(empty):
    with empty.store() as store:
        client = TestClient(create_app(store))
        page, document = client.get("/docs").text, client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        assert all(f">{method.upper()} {path}</h3>" in page for method in methods)
    for schema in document["components"]["schemas"].values():
        assert all(f"<code>{field}</code>" in page for field in schema.get("properties", ()))
    anchors = {f"#{name}" for name in re.findall(r' id="([^"]+)"', page)}
    assert set(re.findall(r'(?:href|src)="([^"]+)"', page)) - anchors == {"/openapi.json"}
    assert "<script" not in page
