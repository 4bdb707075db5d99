"""When the dashboard needs a login."""

import ipaddress

PASSWORD, SHORTEST = "FAUXWARD_DASHBOARD_PASSWORD", 12


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
