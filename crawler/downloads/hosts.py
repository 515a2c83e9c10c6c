"""Which addresses belong together, and which are on this machine or its network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit


def host_of(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


def origin_of(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, host_of(url), parts.port or (443 if parts.scheme == "https" else 80)


def is_own(url: str, home: str) -> bool:
    """Tell whether `url` may be given the secrets that are meant for `home`."""
    here, there = origin_of(home), origin_of(url)
    return here == there or (here == ("http", here[1], 80) and there == ("https", here[1], 443))


def with_www_twins(hosts: Iterable[str]) -> set[str]:
    """example.org and www.example.org are one site, though two origins."""
    bare = {host.removeprefix("www.") for host in hosts if host}
    return bare | {f"www.{host}" for host in bare}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def is_private(host: str) -> bool:
    address = _address(host)
    return not address.is_global if address else is_loopback(host)


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
