"""Proxies, certificates and large requests. Every address here is the test's own, on loopback."""

import asyncio
import base64
import os
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from clawlive.errors import ProviderError, RunStopError
from clawlive.providers import connect, transport
from clawlive.settings import Settings
from tests.support.model_server import KEY, ModelServer, in_order, raw, say


def ask(url, prompt="Hello."):
    model = connect("openai:small", settings=Settings(model_attempts=1), base_url=url, api_key=KEY)
    return asyncio.run(model.ask(prompt)).text


class Proxy(ModelServer):
    """It gives its answer to any request."""

    def _refusal(self, request):
        return None


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    transport._certificates.cache_clear()
    yield
    transport._certificates.cache_clear()


@pytest.fixture
def model():
    with ModelServer(in_order(say("Direct."))) as server:
        yield server


@pytest.fixture
def far_away(monkeypatch):
    monkeypatch.setattr(transport, "LOOPBACK", set())


@pytest.fixture
def secure(tmp_path):
    """A model behind TLS, and the file of its certificate."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "server.pem").write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server = ModelServer(in_order(say("Secure.")))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with server:
        yield server, file


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_is_used_with_its_own_credentials(model, far_away, monkeypatch, variable):
    with Proxy(in_order(say("Passed on."))) as proxy:
        monkeypatch.setenv(variable, f"http://me:secret@127.0.0.1:{proxy.server_address[1]}")
        assert ask(model.url) == "Passed on."
    [request] = proxy.requests
    assert (request.path, request.key) == (f"{model.url}/chat/completions", KEY)
    assert request.headers["proxy-authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"


def test_loopback_and_no_proxy_go_direct(model, monkeypatch):
    with Proxy(in_order(say("Passed on."))) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.server_address[1]}")
        assert ask(model.url) == "Direct."
        monkeypatch.setattr(transport, "LOOPBACK", set())
        assert ask(model.url) == "Passed on."
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert ask(model.url) == "Direct."


def test_a_proxy_of_another_kind_stops_the_run(model, far_away, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", model.url.replace("http:", "socks5:"))
    with pytest.raises(RunStopError, match="The proxy cannot be used"):
        ask(model.url)


def test_a_tunnel_is_asked_for_without_the_key_and_refused_without_the_password(
    secure, far_away, monkeypatch
):
    with Proxy(in_order(raw(b"", 407))) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@127.0.0.1:{proxy.server_address[1]}")
        with pytest.raises(ProviderError, match="the proxy answered HTTP 407") as refusal:
            ask(secure[0].url)
    assert "secret" not in str(refusal.value)
    assert KEY not in str(proxy.requests[0].headers)


def test_a_server_is_trusted_only_with_its_certificate(secure, monkeypatch):
    server, certificate = secure
    with pytest.raises(ProviderError, match="certificate verify failed"):
        ask(server.url)
    assert server.requests == []
    transport._certificates.cache_clear()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert ask(server.url) == "Secure."


@pytest.mark.filterwarnings("error::ResourceWarning")
def test_a_large_request_arrives_whole(model):
    prompt = "é" * transport.LARGE_BYTES
    assert (ask(model.url, prompt), model.requests[0].prompt) == ("Direct.", prompt)
