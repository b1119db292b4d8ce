"""Checks on pools of units, and on what stations and repairs take from them."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from simreel.model import number_checks
from simreel.model.flow_checks import Flow, reachable
from simreel.model.names import Names
from simreel.model.number_checks import Numbers
from simreel.model.schema_values import as_needs
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.spec import Json
from simreel.portable.wording import listed

_MOST_FAILING_UNITS = 1000
_MOST_WAYS = 256


class _Need(NamedTuple):
    key: Key
    choices: list[str]
    units: float | None
    """There is no number if none is written."""


class ResourceChecks:
    """Check every pool first, then each station's needs, and last what is released."""

    def __init__(self, document: Document, names: Names, numbers: Numbers) -> None:
        self._complain = document.complain
        self._names = names
        self._numbers = numbers
        self._most: dict[str, float] = {}
        """The most units that each sound pool ever has."""
        self._seized: dict[str, set[str]] = {}
        self._released: dict[str, list[_Need]] = {}
        self._are_seizes_known = True

    def pool(self, key: Key, table: Json, size_key: str) -> None:
        """Check a resource or a station's own servers, whose number is under `size_key`."""
        size = table.get(size_key, "unlimited")
        if isinstance(size, dict):
            most = self._numbers.shifts((*key, size_key), size)
        elif size == "unlimited":
            most = math.inf
        else:
            rule = number_checks.COUNT if size_key == "servers" else number_checks.COUNT_OR_NONE
            most = self._numbers.key(key, table, size_key, rule)
        if most is None:
            return
        self._most[table["name"]] = most
        has_needs = "needs" in table or "seize" in table
        elsewhere = "put it on the resource" if has_needs else None
        if table.get("off_shift") == "pause" and not isinstance(size, dict):
            message = f"`off_shift` means nothing unless `{size_key}` has shifts"
            self._complain((*key, "off_shift"), "conflict", message, "off_shift", elsewhere)
        if table.get("preempt") and most == math.inf and "needs" not in table:
            message = f"`{size_key}` is unlimited, so `preempt` cannot apply"
            self._complain((*key, "preempt"), "conflict", message, "preempt", elsewhere)
        if table.get("failures") and most == math.inf:
            message = f"`{size_key}` is unlimited, so `failures` cannot apply"
            self._complain((*key, "failures"), "conflict", message, "failures", elsewhere)
        elif table.get("failures") and most > _MOST_FAILING_UNITS:
            message = (
                f"a pool that fails has at most {_MOST_FAILING_UNITS:,} units, and this has {shown(most)}"
            )
            self._complain((*key, size_key), "limit", message, most)

    def failures(self, key: Key, table: Json) -> None:
        """Check a pool's `failures`, if it has any."""
        if failures := table.get("failures"):
            key = (*key, "failures")
            self._numbers.lasting_time((*key, "up"), failures["up"], "the time up")
            self._numbers.distribution((*key, "down"), failures["down"], "run")
            self._check_fit(list(self._needs(key, failures, "needs")), [], 1)

    def station(self, key: Key, station: Json, least_items: float) -> None:
        """Check what a station takes for a service of at least this many items."""
        seized = list(self._needs(key, station, "seize"))
        self._check_fit(list(self._needs(key, station, "needs")), seized, least_items)
        self._are_seizes_known &= len(seized) == len(
            as_needs(station.get("seize", [])) or [None] * ("seize" in station)
        )
        self._seized[station["name"]] = {name for need in seized for name in need.choices}
        self._released[station["name"]] = list(self._needs(key, station, "release"))

    def _needs(self, key: Key, table: Json, part: str) -> Iterator[_Need]:
        """Yield those that are sound."""
        for index, need in enumerate(as_needs(table.get(part)) or ()):
            need_key = (*key, part, index)
            if not isinstance(need, dict) or None in need.values():
                continue
            if ("resource" in need) == ("any" in need):
                message = "a need has either `resource` or `any`, and not both"
                self._complain(need_key, "conflict" if "any" in need else "missing", message, part)
                continue
            hint = "a station's servers are its own; to share them, make a [[resource]]"
            written = need.get("any") or [need["resource"]]
            choices = [self._names.find(need_key, name, "resource", hint=hint) for name in written]
            units = self._numbers.key(need_key, need, "units", number_checks.COUNT)
            if all(choices) and (units or "units" not in need):
                yield _Need(need_key, list(filter(None, choices)), units)

    def _check_fit(self, needed: list[_Need], seized: list[_Need], items: float) -> None:
        """Complain unless some way of meeting all the needs at once fits their pools."""
        wanted = [(need, need.units or 1) for need in needed] + [
            (need, (need.units or 1) * items) for need in seized
        ]
        if math.prod(len(need.choices) for need, _ in wanted) > _MOST_WAYS:
            message = f"these needs can be met in more than {_MOST_WAYS} ways"
            self._complain(
                wanted[0][0].key, "limit", message, _MOST_WAYS, "use fewer or shorter lists of `any`"
            )
            return
        ways = [Counter[str]()]
        for need, units in wanted:
            tried = [(name, way + Counter({name: int(units)})) for way in ways for name in need.choices]
            ways = [way for name, way in tried if way[name] <= self._most.get(name, math.inf)]
            if not ways:
                name, way = tried[0]
                pools = listed(f"`{each}` has {shown(self._most.get(each, 0))}" for each in need.choices)
                message = f"this needs {way[name]:,} at once, and {pools}, so it could never start"
                self._complain(need.key, "bad_value", message, name)
                return

    def releases(self, flow: Flow) -> None:
        """Complain of each release of a resource that no item can keep when it gets there."""
        if not (self._are_seizes_known and flow.is_whole):
            return
        keepers: dict[str, set[str | None]] = {}
        for station, releases in self._released.items():
            for release in releases:
                for name in set(release.choices) - keepers.keys():
                    keepers[name] = self._where_kept(name, flow)
                if not any(station in keepers[name] for name in release.choices):
                    names = " or ".join(f"`{name}`" for name in release.choices)
                    hint = "only `seize` keeps a unit, and `needs` frees its own after the service"
                    if any(keepers[name] for name in release.choices):
                        hint = "no way leads here from a station that seizes it, or it is released on the way"
                    message = f"no item can be holding {names} at `{station}`"
                    self._complain(release.key, "conflict", message, release.choices[0], hint)

    def _where_kept(self, resource: str, flow: Flow) -> set[str | None]:
        ways = flow.all_ways()
        for station, releases in self._released.items():
            # A copy frees only its own, and may leave another to the item.
            if not flow.forks and any((each.choices, each.units) == ([resource], None) for each in releases):
                ways[station] = flow.turned_away[station] | flow.reneging[station]
        return reachable((station for station, seized in self._seized.items() if resource in seized), ways)
