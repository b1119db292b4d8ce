"""How often each client may run, in bounded memory."""

import ipaddress
import math
from collections import OrderedDict
from collections.abc import Callable
from time import monotonic

RUNS = 30
WINDOW_SECONDS = 60
MOST_CLIENTS = 10_000


def client_of(address: str) -> str:
    """Return the client that an address belongs to.

    One IPv6 client has a whole /64 to choose addresses from. All that is not an address is one client.
    """
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(ip, ipaddress.IPv6Address):
        return str(ip.ipv4_mapped or ipaddress.ip_network((int(ip), 64), strict=False))
    return str(ip)


class Limiter:
    """Counts each client's runs in a sliding window.

    With too many clients, the one heard from longest ago is forgotten.
    """

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._runs: OrderedDict[str, list[float]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._runs)

    def take(self, client: str) -> int:
        """Count a run and return 0, or else return the seconds until the client may run."""
        now = self._clock()
        recent = [t for t in self._runs.pop(client, ()) if t > now - WINDOW_SECONDS]
        self._runs[client] = recent
        if len(self._runs) > MOST_CLIENTS:
            self._runs.popitem(last=False)
        if len(recent) >= RUNS:
            return max(1, math.ceil(recent[0] + WINDOW_SECONDS - now))
        recent.append(now)
        return 0

    def give_back(self, client: str) -> None:
        """Stop counting a client's last run, which never began."""
        if self._runs.get(client):
            self._runs[client].pop()
