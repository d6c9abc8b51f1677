"""Keeps Mooncake off the network. It listens on every address, whichever it is given."""

import socket

from .. import Lacking, Mistake

LOOPBACK = "127.0.0.1"

IN_NAMESPACE = """unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh runner run ..."""


def mooncake_address(interface: str) -> str:
    """Gives the address at which peers reach Mooncake.

    Unless the user names an interface, the machine must have no address but loopback.
    """
    import psutil

    addresses = psutil.net_if_addrs()
    if interface:
        for address in addresses.get(interface, []):
            if address.family == socket.AF_INET:
                return address.address
        raise Mistake(f"the option interface names {interface}, and no such interface has an IPv4 address")

    # A new namespace may have tunnel devices, which are down and have no address.
    others = [
        name
        for name, of_interface in sorted(addresses.items())
        if name != "lo" and any(address.family in (socket.AF_INET, socket.AF_INET6) for address in of_interface)
    ]
    if others:
        raise Lacking(
            f"Mooncake listens on every address, and this network has {', '.join(others)}. "
            f"Give the run a network of its own: {IN_NAMESPACE} "
            f"(or allow it, with --trust and the option interface: {others[0]})"
        )
    return LOOPBACK
