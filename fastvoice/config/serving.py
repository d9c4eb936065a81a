"""The settings that say where the daemon listens."""

import contextlib
import ipaddress
import ssl

from yarl import URL

from stages.support.errors import BadInput
from stages.support.files import user_path
from stages.support.network import is_this_machine, read_token
from stages.support.settings import ServeSettings, Settings

NOBODY_ADMITTED = "Wyoming admits nobody; set tools.home_assistant.url, or list its clients in serve.wyoming_clients"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def host_and_port(address: str, setting: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        url = URL(f"tcp://{address}")
        if url.host and url.port and "/" not in address and not url.user:
            return url.host, url.port
    raise BadInput(f"{setting} must be HOST:PORT, such as 127.0.0.1:8765")


def allowed_networks(settings: ServeSettings) -> list[Network]:
    try:
        return [ipaddress.ip_network(entry, strict=False) for entry in settings.wyoming_clients]
    except ValueError as error:
        raise BadInput(
            f"serve.wyoming_clients takes addresses such as 192.168.1.5 or 192.168.1.0/24: {error}"
        ) from error


def tls_context(settings: ServeSettings) -> ssl.SSLContext | None:
    if not settings.certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        key = user_path(settings.key) if settings.key else None
        context.load_cert_chain(user_path(settings.certificate), key, password="")
    except OSError as error:
        raise BadInput(f"serve.certificate and serve.key must be a PEM pair with no password: {error}") from error
    return context


def check_addresses(settings: ServeSettings) -> None:
    allowed_networks(settings)
    if settings.wyoming:
        host_and_port(settings.wyoming, "serve.wyoming")
    if settings.http and not is_this_machine(host_and_port(settings.http, "serve.http")[0]) and not settings.token_file:
        raise BadInput("serve.http is beyond loopback, so it needs serve.token_file")
    if settings.http and settings.http == settings.wyoming:
        raise BadInput("serve.http and serve.wyoming need different ports")
    if settings.key and not settings.certificate:
        raise BadInput("serve.key needs serve.certificate")


def check_files(settings: ServeSettings) -> list[str]:
    """Returns warnings about what the network can then do."""
    warnings = []
    if settings.http:
        read_token(settings.token_file, "serve.token_file")
        if not tls_context(settings) and not is_this_machine(host_and_port(settings.http, "serve.http")[0]):
            warnings.append("serve.http has no certificate, so speech and the token cross the network unencrypted")
    return warnings


def admits_nobody(settings: Settings) -> bool:
    serve = settings.serve
    is_beyond_loopback = serve.wyoming and not is_this_machine(host_and_port(serve.wyoming, "serve.wyoming")[0])
    return bool(is_beyond_loopback and not serve.wyoming_clients and not settings.tools.home_assistant.url)


def page_address(settings: ServeSettings) -> str:
    host, port = host_and_port(settings.http, "serve.http")
    everywhere = {"0.0.0.0": "localhost", "::": "localhost"}
    return (
        f"{URL.build(scheme='https' if settings.certificate else 'http', host=everywhere.get(host, host), port=port)}/"
    )
