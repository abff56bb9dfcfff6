"""Records this process's network destinations, and blocks all except a test's own servers."""

import sys
from contextlib import contextmanager

_restrictions = []


def _check_socket_event(event, arguments):
    if not _restrictions:
        return
    if event in ("socket.connect", "socket.sendto"):
        address = tuple(arguments[1][:2])
    elif event == "socket.getaddrinfo":
        address = arguments[:2]
    else:
        return
    port, addresses = _restrictions[-1]
    addresses.add(address)
    if address[0] != "127.0.0.1" or port not in (None, address[1]):
        raise RuntimeError(f"blocked an attempt to reach {address}")


sys.addaudithook(_check_socket_event)


@contextmanager
def restrict_to_loopback(port=None):
    """Allow 127.0.0.1 only, and only one `port` of it if that is given. Yields the addresses tried."""
    _restrictions.append((port, addresses := set()))
    try:
        yield addresses
    finally:
        _restrictions.pop()
    assert all(host == "127.0.0.1" and port in (None, used_port) for host, used_port in addresses), addresses


def unset_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
