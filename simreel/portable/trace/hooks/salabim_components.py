"""Hooks into salabim, whose resources are made of queues. Most shows in who joins or leaves one."""

import math
import sys
from types import ModuleType
from typing import Any, Literal

from simreel.portable.trace import journal as entry
from simreel.portable.trace.hooks.patching import Method, Patches
from simreel.portable.trace.journal import MOST_ENTRIES, Actor, Claim, Facility, Journal, too_many_entries
from simreel.portable.trace.tracer import Tracer

_TIME_UNITS = {"seconds": "s", "minutes": "min", "hours": "h", "days": "day"}
_MONITORS = ("length", "available_quantity", "claimed_quantity", "occupancy")
_ANIMATING = ("animate", "animate3d")


class SalabimHooks:
    """Writes down what components do with resources, queues and stores."""

    def __init__(self, tracer: Tracer, salabim: ModuleType) -> None:
        self._tracer = tracer
        self._salabim = salabim
        self._waiting: dict[tuple[Any, Any], tuple[Claim, float]] = {}
        """For a component and a resource, the request that waits, and how much it had claimed before."""
        self._granted: dict[tuple[Any, Any], list[Claim]] = {}
        self._failing: Any = None
        self._bumped: Any = None
        self._latest_get: Claim | None = None

    def install(self, patches: Patches) -> None:
        """Put the hooks in place."""
        salabim = self._salabim
        hooks: dict[type, dict[str, Method]] = {
            salabim.Environment: {
                "__init__": self._new_environment,
                "_terminate": self._terminate,
                "animation_parameters": _without_animation,
            },
            salabim.Component: {
                "__init__": self._new_component,
                "leave": self._leave,
                "_check_fail": self._check_fail,
                "_release": self._release,
                "_reschedule": self._reschedule,
                "activate": self._activate,
                "cancel": self._cancel,
                **dict.fromkeys(("passivate", "standby", "wait"), self._rest),
                "from_store": self._from_store,
            },
            salabim.Qmember: {"insert_in_front_of": self._join},
            salabim.Queue: {"__init__": self._new_queue, "__len__": self._look},
            salabim.Resource: {
                "__init__": self._new_resource,
                "set_capacity": self._set_capacity,
                "release": self._release_anonymous,
            },
            salabim.Monitor: {"__call__": self._look},
        }
        for owner, methods in hooks.items():
            for name, hook in methods.items():
                patches.around(owner, name, hook)

    def _new_environment(self, original: Method, env: Any, *args: Any, **options: Any) -> None:
        # salabim makes an environment of its own for each monitor that it freezes.
        journal = Journal(0, 0, is_kept=False) if "to_freeze" in options else self._tracer.new_journal(0)
        env._simreel = journal
        original(env, *args, **options)
        if journal.is_kept:
            journal.now = lambda: env._now if env._now < math.inf else journal.entries[-1][0]
            journal.has_idle_workers = journal.differs_from_first_tracer = True
            journal.time_unit = _TIME_UNITS.get(env._time_unit_name)

    def _new_component(self, original: Method, component: Any, *args: Any, **options: Any) -> None:
        env = self._salabim._set_env(options.get("env"))
        kind = type(component).__name__
        actor = component._simreel = Actor(kind, _current_actor(env), env._now, kind in self._tracer.downtime)
        _write(env, entry.SPAWN, actor)
        if env._simreel.is_kept:
            env._simreel.actors.append(actor)
        original(component, *args, **options)
        if component._process is None:
            _end(component)
        elif component._scheduled_time < math.inf:
            actor.started_at = component._scheduled_time

    def _terminate(self, original: Method, env: Any, component: Any) -> None:
        original(env, component)
        _end(component)

    def _cancel(self, original: Method, component: Any, *args: Any, **options: Any) -> Any:
        # A component that cancels itself never comes back from the call.
        if component._process is not None:
            _end(component)
        return original(component, *args, **options)

    def _activate(self, original: Method, component: Any, *args: Any, **options: Any) -> Any:
        _write(component.env, entry.WAKE, component._simreel)
        return original(component, *args, **options)

    def _rest(self, original: Method, component: Any, *args: Any, **options: Any) -> Any:
        if component is component.env._current_component:
            _write(component.env, entry.REST, component._simreel)
        return original(component, *args, **options)

    def _from_store(self, original: Method, component: Any, *args: Any, **options: Any) -> Any:
        """A get is written down only when it is done, since it may be from any of several stores."""
        _write(component.env, entry.NEXT, (component._simreel, component._simreel.pause))
        return original(component, *args, **options)

    def _new_facility(self, kind: Literal["resource", "store", "container", "queue"], thing: Any) -> None:
        env = thing.env
        thing._simreel = self._tracer.new_facility(kind, thing, env._simreel, env._now, thing.capacity._tally)
        for name in _MONITORS:
            if name in vars(thing):
                vars(thing)[name]._simreel_owner = thing

    def _new_queue(self, original: Method, queue: Any, *args: Any, **options: Any) -> None:
        original(queue, *args, **options)
        self._new_facility("store" if isinstance(queue, self._salabim.Store) else "queue", queue)

    def _new_resource(self, original: Method, resource: Any, *args: Any, **options: Any) -> None:
        original(resource, *args, **options)
        self._new_facility("container" if resource._anonymous else "resource", resource)
        for queue in (resource._requesters, resource._claimers):
            queue._simreel_owner = queue.length._simreel_owner = resource

    def _traced(self, thing: Any) -> Facility | None:
        """Return the facility of a resource or a queue that is being used, if it is traced."""
        facility: Facility | None = getattr(thing, "_simreel", None)
        if facility is None or getattr(thing, "_isinternal", False):
            return None
        if facility.entries is None and not facility.is_ignored:
            members = [] if facility.kind in ("resource", "container") else list(thing)
            is_traced = self._tracer.begin(facility, thing, _level_of(thing), members)
            # A name that salabim has made up is the class's, with a number.
            if is_traced and not thing.name().startswith(f"{type(thing).__name__.lower()}."):
                facility.clues = facility.clues.named(thing.name())
        if len(facility.journal.entries) > MOST_ENTRIES:
            raise too_many_entries()
        return None if facility.entries is None else facility

    def _join(
        self, original: Method, member: Any, ahead_of: Any, component: Any, queue: Any, priority: Any
    ) -> None:
        resource = getattr(queue, "_simreel_owner", None)
        for other in component._qmembers:
            if hasattr(other, "_simreel"):
                other._simreel.is_a_register = True
        if resource is not None:
            if queue is resource._requesters and (facility := self._traced(resource)):
                self._request(component, resource, facility)
        elif facility := self._traced(queue):
            claim = _claim_for(component, facility, is_put=True)
            if queue._length >= queue.capacity._tally:
                _turn_away(claim, queue.env)
            else:
                facility.journal.put_or_get_at_once(claim)
                _write(queue.env, entry.LEVEL, (facility, queue._length + 1))
        original(member, ahead_of, component, queue, priority)

    def _request(self, component: Any, resource: Any, facility: Facility) -> None:
        amount = component._requests[resource]
        claim = Claim(component._simreel, facility, component.env._now, is_put=amount < 0)
        claim.amount = abs(amount)
        self._waiting[component, resource] = claim, component._claims.get(resource, 0)
        if facility.kind == "resource":
            component._simreel.is_item = True
            facility.amounts.add(amount)
            _write(component.env, entry.REQUEST, claim)
        else:
            facility.journal.claims.append(claim)
            _write(component.env, entry.PUT if claim.is_put else entry.GET, claim)

    def _leave(self, original: Method, component: Any, q: Any = None) -> Any:
        resource = getattr(q, "_simreel_owner", None)
        if q in component._qmembers and resource is None:
            if facility := self._traced(q):
                self._latest_get = _claim_for(component, facility, is_put=False)
                facility.journal.put_or_get_at_once(self._latest_get)
                _write(q.env, entry.LEVEL, (facility, q._length - 1))
        elif resource is not None and q is resource._claimers:
            for claim in self._granted.pop((component, resource), ()):
                _write(component.env, entry.PREEMPT if component is self._bumped else entry.RELEASE, claim)
        elif (component, resource) in self._waiting:
            self._end_request(component, resource)
        return original(component, q)

    def _end_request(self, component: Any, resource: Any) -> None:
        claim, claimed_before = self._waiting.pop((component, resource))
        facility, env = claim.facility, component.env
        if component is self._failing:
            _write(env, entry.WITHDRAW if facility.kind == "resource" else entry.CANCEL, claim)
        elif facility.kind == "container":
            _fulfil(claim, resource)
        elif component._claims.get(resource, 0) > claimed_before:
            self._granted.setdefault((component, resource), []).append(claim)
            _write(env, entry.GRANT, claim)
        else:
            # It asked for any one of several resources, and has another.
            facility.journal.void_claims.add(claim)

    def _check_fail(self, original: Method, component: Any) -> None:
        if component._to_stores and (facility := self._traced(component._to_stores[0])):
            _turn_away(_claim_for(component._to_store_item, facility, is_put=True), component.env)
        self._failing = component
        original(component)
        self._failing = None

    def _release(self, original: Method, component: Any, resource: Any, *args: Any, **options: Any) -> None:
        self._bumped = component if options.get("bumped_by") else None
        original(component, resource, *args, **options)
        self._bumped = None
        if (component, resource) in self._granted and component._claims[resource] < sum(
            claim.amount for claim in self._granted[component, resource]
        ):
            # It has given back only a part, so its visit no longer stands for a number of servers.
            resource._simreel.amounts.add(component._claims[resource])

    def _reschedule(self, original: Method, component: Any, *args: Any, **options: Any) -> Any:
        """Only here does it show who has been given what has just left a store, and how long a hold is."""
        if self._latest_get and options.get("return_value") is self._latest_get.thing:
            self._latest_get.actor = component._simreel
        is_hold = len(args) > 3 and args[3] == "hold"
        component._simreel.pause = args[0] - component.env._now if is_hold else 0
        return original(component, *args, **options)

    def _set_capacity(self, original: Method, resource: Any, cap: float) -> None:
        facility = getattr(resource, "_simreel", None)
        if facility and facility.kind == "resource" and math.inf not in (cap, facility.capacity):
            _write(resource.env, entry.CAPACITY, (facility, cap, True))
        original(resource, cap)

    def _release_anonymous(self, original: Method, resource: Any, quantity: float | None = None) -> None:
        if resource._anonymous and (facility := self._traced(resource)):
            claim = Claim(_current_actor(resource.env), facility, resource.env._now, is_put=True)
            claim.amount = min(resource._claimed_quantity, math.inf if quantity is None else quantity)
            facility.journal.put_or_get_at_once(claim)
            _write(resource.env, entry.LEVEL, (facility, _level_of(resource) + claim.amount))
        original(resource, quantity)

    def _look(self, original: Method, looked_at: Any, *args: Any, **options: Any) -> Any:
        frame = sys._getframe(2)
        thing = getattr(looked_at, "_simreel_owner", looked_at)
        facility = getattr(thing, "_simreel", None)
        if facility and facility.journal.is_kept and self._tracer.code.has(frame.f_code.co_filename):
            is_resource = facility.kind == "resource"
            content = thing._claimed_quantity if is_resource else _level_of(thing)
            waiting = thing._requesters._length if hasattr(thing, "_requesters") else 0
            if actor := _current_actor(thing.env):
                self._tracer.note_look(thing.env._now, actor, facility, frame, content, waiting, actor.pause)
        return original(looked_at, *args, **options)


def _without_animation(original: Method, env: Any, *args: Any, **options: Any) -> Any:
    """A window would wait for someone to close it, and a run is the same without one."""
    options = {
        name: False if name in _ANIMATING else value for name, value in options.items() if name != "video"
    }
    return original(env, False, *args[1:], **options) if args else original(env, **options)


def _write(env: Any, kind: int, subject: object) -> None:
    if env._simreel.is_kept:
        env._simreel.entries.append((env._now, kind, subject))


def _end(component: Any) -> None:
    component._simreel.ended_at = component.env._now
    _write(component.env, entry.END, component._simreel)


def _current_actor(env: Any) -> Actor | None:
    current = getattr(env, "_current_component", None)
    return None if current is None or current is env._main else current._simreel


def _claim_for(component: Any, facility: Facility, is_put: bool) -> Claim:
    claim = Claim(_current_actor(component.env), facility, component.env._now, is_put)
    claim.thing = component
    claim.passenger = component._simreel
    facility.has_passengers = True
    claim.pause = claim.actor.pause if claim.actor else 0
    return claim


def _turn_away(put: Claim, env: Any) -> None:
    put.facility.journal.claims.append(put)
    _write(env, entry.PUT, put)
    _write(env, entry.CANCEL, put)


def _fulfil(claim: Claim, resource: Any) -> None:
    claim.done_at = resource.env._now
    claim.facility.fulfilled.append(claim)
    _write(resource.env, entry.STORED if claim.is_put else entry.GOT, claim)
    _write(resource.env, entry.LEVEL, (claim.facility, _level_of(resource)))


def _level_of(thing: Any) -> float:
    is_resource = hasattr(thing, "_claimed_quantity")
    return float(thing._capacity - thing._claimed_quantity if is_resource else thing._length)
