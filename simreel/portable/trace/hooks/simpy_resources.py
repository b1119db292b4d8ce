"""Hooks into the requests, the gets and the puts of SimPy's resources, stores and containers.

Each is seen when it is made and when it succeeds, which covers subclasses too.
"""

from sys import exception
from typing import Any, Literal

import simpy
from simpy.events import PENDING, Timeout
from simpy.resources.base import BaseResource, Get, Put

from simreel.portable.errors import Problem
from simreel.portable.trace.hooks.patching import Method, Patches
from simreel.portable.trace.hooks.simpy_looks import Looks
from simreel.portable.trace.hooks.simpy_processes import asking_actor, owner_of, watch_processes
from simreel.portable.trace.hooks.simpy_states import State, is_being_closed
from simreel.portable.trace.hooks.simpy_waits import (
    is_cut_off,
    latest_pause,
    note_choice,
    note_get_after_pause,
    note_giving_back,
)
from simreel.portable.trace.journal import (
    GET,
    GOT,
    GRANT,
    MOST_FIELDS,
    PREEMPT,
    PUT,
    RELEASE,
    REQUEST,
    STORED,
    Claim,
    too_many_entries,
)
from simreel.portable.trace.script_objects import attributes_of
from simreel.portable.trace.tracer import Tracer

_succeed = simpy.Event.succeed


def watch_simpy(tracer: Tracer, patches: Patches) -> Looks:
    """Hook into SimPy, and return what watches the script's reading of its objects."""
    looks = Looks(tracer, patches)
    hooks = _Hooks(tracer, patches, looks)
    watch_processes(tracer, patches)
    patches.around(BaseResource, "__init__", hooks.new_resource)
    patches.set(simpy.Resource, "_capacity", _Capacity(hooks))
    patches.wrap(Put, "__init__", hooks.new_put)
    patches.set(Put, "succeed", _put_succeeds)
    patches.set(Get, "succeed", _get_succeeds)
    patches.wrap(Put, "cancel", _cancel)
    patches.wrap(Get, "cancel", _cancel)
    return looks


class _Hooks:
    def __init__(self, tracer: Tracer, patches: Patches, looks: Looks) -> None:
        self._tracer = tracer
        self._patches = patches
        self._looks = looks
        self._watches_gets = False
        self._watches_triggers = False

    def new_resource(self, original: Method, resource: Any, env: Any, *args: Any, **options: Any) -> None:
        original(resource, env, *args, **options)
        journal = env._simreel
        kind = _kind_of(resource) or "container"
        facility = self._tracer.new_facility(
            kind, resource, journal, env.now - journal.start, resource._capacity
        )
        facility.is_greedy = isinstance(resource, simpy.Container | simpy.FilterStore)
        resource._simreel = State(facility)
        self._looks.watch_what_is_mentioned()
        # A resource's release is a get too, and is spared this hook where there is nothing else.
        if kind != "resource" and not self._watches_gets:
            self._watches_gets = True
            self._patches.wrap(Get, "__init__", self._new_get)
        if kind == "resource" and type(resource).capacity is not BaseResource.capacity:
            self.watch_triggers()

    def watch_triggers(self) -> None:
        """From now on, see when SimPy acts on a resource's new capacity."""
        if not self._watches_triggers:
            self._watches_triggers = True
            self._patches.wrap(BaseResource, "_trigger_put", _noting_capacity)
            self._patches.wrap(BaseResource, "_trigger_get", _noting_capacity)

    def _begin(self, resource: Any) -> bool:
        """Start tracing a resource at its first use, and return whether it can be traced."""
        state: State = resource._simreel
        facility = state.facility
        if facility.is_ignored or is_being_closed():
            return False
        if _kind_of(resource) is None:
            name = type(resource).__name__
            warning = Problem("not_traced", f"`{name}` is a kind of resource that is not traced", value=name)
            facility.journal.warnings[warning] = None
            facility.is_ignored = True
            self._tracer.note_use(facility.journal)
            return False
        if state.capacity_entry is None:
            facility.capacity = facility.latest_capacity = resource.capacity
        self._looks.watch_what_is_mentioned()
        if facility.kind == "store":
            return self._tracer.begin(facility, resource, len(resource.items), resource.items)
        return self._tracer.begin(facility, resource, 0 if state.is_resource else resource._level)

    def new_put(self, original: Method) -> Method:
        def hook(put: Any, resource: Any) -> Any:
            state = resource._simreel
            facility = state.facility
            if facility.entries is None and not self._begin(resource):
                return original(put, resource)
            process = resource._env._active_proc
            now = resource._env._now - state.start if state.start else resource._env._now
            if len(state.fields) > MOST_FIELDS:
                raise too_many_entries()
            if state.is_resource:
                actor = None if process is None else process._simreel
                if actor is not None and not actor.is_item:
                    actor = asking_actor(process)
                    actor.is_item = True
                claim = Claim(actor, facility, now)
                state.fields.extend((now, REQUEST, claim))
            elif exception() is not None and is_being_closed():
                return original(put, resource)
            else:
                claim = Claim(None, facility, now, True)
                if state.is_store:
                    claim.thing = put.item
                else:
                    claim.amount = put.amount
                if process is not None:
                    actor = process._simreel
                    claim.actor = (
                        actor if actor.has_asked or actor.parent is None else owner_of(process)._simreel
                    )
                    if not (type(target := process._target) is Timeout and target.callbacks is None):
                        _note_reason_for_put(now, process, claim)
                facility.journal.claims.append(claim)
                state.fields.extend((now, PUT, claim))
            state.putting[put] = claim
            try:
                return original(put, resource)
            except RuntimeError:  # A queue with a `maxlen` is full.
                state.note_cancelled(now, put)
                raise

        return hook

    def _new_get(self, original: Method) -> Method:
        def hook(get: Any, resource: Any) -> None:
            state = resource._simreel
            facility = state.facility
            if not state.is_resource and (facility.entries is not None or self._begin(resource)):
                if len(state.fields) > MOST_FIELDS:
                    raise too_many_entries()
                process = resource._env._active_proc
                now = resource._env._now - state.start if state.start else resource._env._now
                actor = None if process is None else process._simreel
                if actor is not None and not actor.has_asked:
                    actor = asking_actor(process)
                    if state.is_store and type(process._target) is Timeout:
                        note_get_after_pause(process, facility)
                claim = state.getting[get] = Claim(actor, facility, now)
                if not state.is_store:
                    claim.amount = get.amount
                elif process is not None:
                    if type(target := process._target) is Timeout and target.callbacks is None:
                        claim.pause = target._delay
                    elif target.callbacks is not None or type(target) is simpy.Event:
                        _note_reason_for_get(process, claim)
                facility.journal.claims.append(claim)
                state.fields.extend((now, GET, claim))
            original(get, resource)

        return hook


class _Capacity:
    """Sees each assignment to `_capacity`. It has no `__get__`, so reading one takes no call."""

    def __init__(self, hooks: _Hooks) -> None:
        self._hooks = hooks

    def __set__(self, resource: Any, capacity: float) -> None:
        attributes = attributes_of(resource)
        attributes["_capacity"] = capacity
        state: State | None = attributes.get("_simreel")
        if state is None or not state.facility.journal.is_kept:
            return
        facility = state.facility
        now = resource._env.now - facility.journal.start
        if facility.entries is None and now == facility.created_at:
            facility.capacity = facility.latest_capacity = capacity
        else:
            self._hooks.watch_triggers()
            state.note_capacity(now, capacity, is_acted_on=False)


def _kind_of(resource: Any) -> Literal["resource", "store", "container"] | None:
    if isinstance(resource, simpy.Resource):
        return "resource"
    if isinstance(resource, simpy.Store):
        return "store"
    return "container" if isinstance(resource, simpy.Container) else None


def _noting_capacity(original: Method) -> Method:
    def hook(resource: Any, cause: Any) -> None:
        state = resource._simreel
        facility = state.facility
        is_new = state.capacity_entry is not None or resource.capacity != facility.latest_capacity
        if is_new and state.is_resource and facility.entries is not None:
            state.note_capacity(
                resource._env.now - facility.journal.start, resource.capacity, is_acted_on=True
            )
        original(resource, cause)

    return hook


def _cancel(original: Method) -> Method:
    def hook(event: Any) -> None:
        if event._value is PENDING:
            state = event.resource._simreel
            original(event)
            now = event.env._now - state.facility.journal.start
            if state.facility.entries is not None and (process := event.env._active_proc):
                note_choice(now, process, event)
            state.note_cancelled(now, event)

    return hook


def _note_reason_for_put(now: float, process: Any, put: Claim) -> None:
    """Write down why a process puts, when it has not just sat out a timeout."""
    if is_cut_off(process):
        put.facility.journal.cut_off.add(put)
    else:
        note_giving_back(now, process, put)


def _note_reason_for_get(process: Any, get: Claim) -> None:
    """Write down whether a process that gets has just been woken, or interrupted."""
    get.pause = latest_pause(process)
    if is_cut_off(process):
        get.facility.journal.cut_off.add(get)


def _put_succeeds(put: Any, value: Any = None) -> Any:
    resource = put.resource
    state = resource._simreel
    claim = state.putting.pop(put, None)
    if claim is not None:
        now = resource._env._now - state.start if state.start else resource._env._now
        if state.is_resource:
            if len(resource.users) == len(state.users) + 1:
                state.users[put] = claim
                state.fields.extend((now, GRANT, claim))
            else:
                # A user that goes when another request is granted has been pre-empted.
                state.putting[put] = claim
                state.note_users(now, resource.users, PREEMPT)
        elif state.is_plain_store and len(resource.items) == (facility := state.facility).level + 1:
            claim.done_at = now
            claim.level_after = facility.level = facility.level + 1
            facility.fulfilled.append(claim)
            state.fields.extend((now, STORED, claim))
        else:
            state.note_done(now, claim, resource)
    return _succeed(put, value)


def _get_succeeds(get: Any, value: Any = None) -> Any:
    resource = get.resource
    state = resource._simreel
    if state.is_resource:
        lost = len(state.users) - len(resource.users)
        if lost and state.users and not (exception() is not None and is_being_closed()):
            now = resource._env._now - state.start if state.start else resource._env._now
            process, ending = resource._env._active_proc, RELEASE
            if process is not None and not (
                type(target := process._target) is Timeout and target.callbacks is None
            ):
                ending = _ending_of_service(now, process, get.request)
            if lost == 1 and (claim := state.users.pop(get.request, None)) is not None:
                state.fields.extend((now, ending, claim))
            else:
                state.note_users(now, resource.users, ending)
    elif (claim := state.getting.pop(get, None)) is not None:
        now = resource._env._now - state.start if state.start else resource._env._now
        claim.thing = value
        if state.is_plain_store and len(resource.items) == (facility := state.facility).level - 1:
            claim.done_at = now
            claim.level_after = facility.level = facility.level - 1
            facility.fulfilled.append(claim)
            state.fields.extend((now, GOT, claim))
        else:
            state.note_done(now, claim, resource)
    return _succeed(get, value)


def _ending_of_service(now: float, process: Any, request: Any) -> int:
    """Return the kind of entry for a release by a process that has not just sat out a timeout."""
    if is_cut_off(process):
        request.resource._simreel.facility.journal.differs_from_first_tracer = True
        return PREEMPT
    note_choice(now, process, request)
    return RELEASE
