"""Which hosts a stranger's address may lead to. Nothing here touches the network."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

PORTS = {"http": 80, "https": 443}
NAT64, UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
# Not public, though some versions of Python say so. The third is a cloud's own service, inside each of its machines.
RESERVED = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16", "2001::/23", "3fff::/20")]


def is_public(address: str) -> bool:
    """Whether an IP address is one of the open internet. An IPv4 address inside an IPv6 one is judged as itself."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is None and ip not in UNICAST:
            return False
        ip = inner or ip
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in RESERVED)


def web_url(address: str) -> Url | None:
    """The address with its port, and without any name and password. None unless it is sound and HTTP(S)."""
    try:
        url = parse_url(address.strip())
    except (LocationParseError, ValueError):
        return None
    if url.scheme not in PORTS or not host_of(url):
        return None
    return url._replace(auth=None, port=url.port or PORTS[url.scheme])


def host_of(url: Url) -> str:
    return (url.host or "").strip("[]").rstrip(".")


def is_allowed(url: Url, allowed_hosts: Collection[str]) -> bool:
    """Whether a name, an IP address or a `host:port` in the list is the address's own host, as it is written."""
    for entry in map(str.strip, allowed_hosts):
        is_bare_ipv6 = entry.count(":") > 1 and "[" not in entry and "/" not in entry
        try:
            allowed = parse_url(f"//[{entry}]" if is_bare_ipv6 else entry if "//" in entry else f"//{entry}")
        except LocationParseError:
            continue
        if host_of(allowed).lower() == host_of(url) and allowed.port in (None, url.port):
            return True
    return False
