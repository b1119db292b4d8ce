"""Watching SimPy's resources. It schedules nothing and draws nothing, so the script cannot tell.

What it knows of each SimPy object is kept on that object, as `_simreel`, so that it keeps none of them alive.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple

import simpy
from simpy.events import Condition
from simpy.resources.base import BaseResource, Get, Put

from simreel.portable.errors import InputError, Problem
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.resource_names import NameClues, labels
from simreel.portable.wording import counted, listed

_MOST_RESOURCES = 200
_TOO_MANY_RESOURCES = Problem(
    "not_traced", f"only the first {_MOST_RESOURCES} resources to be used are traced", value=_MOST_RESOURCES
)
_WAITS_AT_LEVEL = Problem(
    "not_traced", "processes that wait at a store or a container are not shown, only its level"
)

_Ending = Callable[[Recorder, float, Hashable, Hashable], None]
"""The recorder's method for one way in which a request can end."""


class Recording(NamedTuple):
    """What was recorded of a run, and warnings about what was not."""

    recorder: Recorder
    warnings: list[Problem]


@dataclass
class TracedEnvironment:
    """What the tracer knows of one SimPy environment."""

    number: int
    start: float
    """Its clock's first time, from which the log counts."""
    now: float = 0
    is_used: bool = False
    """Whether any of its resources has been used."""
    log: Recorder = field(default_factory=Recorder)
    clues: dict[int, NameClues] = field(default_factory=dict)
    """The clues to the name of each resource that is traced, by its key."""
    last_key: int = 0
    processes_started: Counter[str] = field(default_factory=Counter)
    processes_followed: Counter[str] = field(default_factory=Counter)
    warnings: dict[Problem, None] = field(default_factory=dict)
    """This is a set that keeps its order."""

    def new_key(self) -> int:
        """Return a number that no other resource or item of this environment has."""
        self.last_key += 1
        return self.last_key


@dataclass
class _Item:
    key: int
    open_requests: int = 0
    has_ended: bool = False


@dataclass
class _ProcessState:
    """What the tracer knows of one SimPy process."""

    parent: Any
    started_at: float
    item: _Item | None = None


@dataclass
class _ResourceState:
    """What the tracer knows of one resource, store or container."""

    key: int
    clues: NameClues
    value: float | None = None
    """Its servers or its level, as last logged."""
    users: dict[Any, None] = field(default_factory=dict)
    """The requests that have a server. Like `waiting`, this is a set that keeps its order."""
    waiting: dict[Any, None] = field(default_factory=dict)


class _Hook(NamedTuple):
    """A method of SimPy's, and what is called in its place with the original as its first argument."""

    owner: type
    method: str
    replacement: Callable[..., Any]

    def wrapping(self, original: Callable[..., Any]) -> Callable[..., Any]:
        replacement = self.replacement
        return wraps(original)(lambda *args, **options: replacement(original, *args, **options))


class Tracer:
    """Records what one of a script's SimPy environments does with its resources."""

    def __init__(self, wanted: int | None, is_authors: Callable[[str], bool]) -> None:
        """`wanted` numbers an environment from 1. By default it is the first that uses a resource.

        `is_authors` says whether a source file is the script's own.
        """
        self._wanted = wanted
        self._is_authors = is_authors
        self._environments: list[TracedEnvironment] = []
        self._chosen: TracedEnvironment | None = None

    @property
    def saw_use(self) -> bool:
        """Whether any environment has used a resource."""
        return any(traced.is_used for traced in self._environments)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Hook into SimPy's classes for the length of the block."""
        hooks = [
            _Hook(simpy.Environment, "__init__", self._new_environment),
            _Hook(simpy.Environment, "step", self._step),
            _Hook(simpy.Process, "__init__", self._new_process),
            _Hook(BaseResource, "__init__", self._new_resource),
            _Hook(BaseResource, "_trigger_put", self._trigger),
            _Hook(BaseResource, "_trigger_get", self._trigger),
            _Hook(Put, "__init__", self._new_request),
            _Hook(Get, "__init__", self._new_request),
            _Hook(Put, "cancel", self._cancel),
        ]
        originals = {hook: vars(hook.owner)[hook.method] for hook in hooks}
        try:
            for hook, original in originals.items():
                setattr(hook.owner, hook.method, hook.wrapping(original))
            yield
        finally:
            for hook, original in originals.items():
                setattr(hook.owner, hook.method, original)

    def result(self) -> Recording:
        """Return what was seen. Raises InputError if the chosen environment used nothing that is traced."""
        if not self._environments:
            message = "it made no SimPy environment in its own process"
            raise InputError(message, kind="missing", hint="does it only define functions?")
        used = [traced.number for traced in self._environments if traced.is_used]
        if not used:
            message = "it used no SimPy resource, store or container, so there is nothing to show"
            raise InputError(message, kind="missing")
        traced = self._chosen
        if traced is None or not traced.clues:
            number = self._wanted or used[0]
            message = f"environment {number} has nothing to trace"
            raise InputError(message, kind="bad_value", value=number, hint=f"choose from {_numbers(used)}")
        keys = sorted(traced.clues)
        traced.log.rename(dict(zip(keys, labels([traced.clues[key] for key in keys]), strict=True)))
        traced.log.horizon = traced.now or 1
        return Recording(traced.log, list(self._warnings(traced, used)))

    def _warnings(self, traced: TracedEnvironment, used: list[int]) -> Iterator[Problem]:
        yield from traced.warnings
        if len(used) > 1 and not self._wanted:
            message = f"this is environment {traced.number} of {len(used):,}, numbered {_numbers(used)}"
            yield Problem("several_environments", message, value=traced.number, hint="choose one with --env")
        if traced.start:
            message = f"the clock started at {traced.start}, and the log counts from there"
            yield Problem.of("not_traced", message, value=traced.start)
        for source, followed in traced.processes_followed.items():
            unseen = traced.processes_started[source] - followed
            if unseen > 0:
                items = counted(unseen, f"`{source}` item")
                message = f"{items} never asked for a resource, and cannot be shown"
                yield Problem("not_traced", message, value=source)

    def _new_environment(self, original: Callable[..., None], env: Any, *args: Any, **options: Any) -> None:
        original(env, *args, **options)
        env._simreel = TracedEnvironment(len(self._environments) + 1, env.now)
        # This is the ordered set of its resources that have been requested.
        env._simreel_requested = {}
        self._environments.append(env._simreel)

    def _step(self, original: Callable[..., None], env: Any) -> None:
        try:
            original(env)
        finally:
            env._simreel.now = env.now - env._simreel.start
        # Some scripts renege by taking a request out of the queue themselves.
        for resource in env._simreel_requested:
            waiting = resource._simreel.waiting
            if len(waiting) > len(resource.put_queue):
                removed = [request for request in waiting if request not in resource.put_queue]
                for request in removed:
                    self._end_request(request, resource, Recorder.give_up)

    def _new_process(self, original: Callable[..., None], process: Any, env: Any, generator: Any) -> None:
        original(process, env, generator)
        process._simreel = _ProcessState(env.active_process, env.now - env._simreel.start)
        env._simreel.processes_started[_source_of(process)] += 1

    def _new_resource(
        self, original: Callable[..., None], resource: Any, env: Any, *args: Any, **options: Any
    ) -> None:
        original(resource, env, *args, **options)
        clues = NameClues.gather(resource, self._is_authors)
        resource._simreel = _ResourceState(env._simreel.new_key(), clues)

    def _environment_of(self, resource: Any) -> TracedEnvironment | None:
        """Return where to log a use of this resource, or None if it is not traced."""
        traced: TracedEnvironment = resource._env._simreel
        # When Python closes a finished run's processes they release their servers, and that is no event.
        if isinstance(sys.exception(), GeneratorExit):
            return None
        traced.is_used = True
        is_first = self._chosen is None or traced.number < self._chosen.number
        if traced.number == self._wanted or (is_first and not self._wanted):
            self._chosen = traced
        if traced is not self._chosen:
            return None
        if resource._simreel.key in traced.clues or _start_tracing(resource, traced):
            return traced
        return None

    def _new_request(self, original: Callable[..., None], request: Any, resource: Any) -> None:
        traced = self._environment_of(resource)
        is_station = isinstance(resource, simpy.Resource)
        request._simreel = None
        if traced and is_station and isinstance(request, Put):
            _join_queue(request, resource, traced)
        try:
            original(request, resource)
        except RuntimeError:  # A queue with a `maxlen` is full, so the item balks.
            self._end_request(request, resource, Recorder.give_up)
            raise
        if traced and not is_station and not request.triggered:
            traced.warnings[_WAITS_AT_LEVEL] = None

    def _cancel(self, original: Callable[..., None], request: Any) -> None:
        original(request)
        if not request.triggered:
            self._end_request(request, request.resource, Recorder.give_up)

    def _end_request(self, request: Any, resource: Any, ending: _Ending) -> None:
        item: _Item | None = getattr(request, "_simreel", None)
        if item is None:
            return
        traced = self._environment_of(resource)
        if traced is None:
            return
        now = resource._env.now - traced.start
        request._simreel = None
        ending(traced.log, now, item.key, resource._simreel.key)
        item.open_requests -= 1
        resource._simreel.waiting.pop(request, None)
        _leave_if_done(item, traced, now)

    def _trigger(self, original: Callable[..., None], resource: Any, cause: Any) -> None:
        """SimPy changes a resource only here. Comparing before with after covers subclasses too."""
        original(resource, cause)
        traced = self._environment_of(resource)
        if traced is None:
            return
        state: _ResourceState = resource._simreel
        now = resource._env.now - traced.start
        if not isinstance(resource, simpy.Resource):
            if _level_of(resource) != state.value:
                state.value = _level_of(resource)
                traced.log.level(now, state.key, state.value)
            return
        if resource.capacity != state.value and math.inf not in (resource.capacity, state.value):
            state.value = resource.capacity
            traced.log.servers(now, state.key, max(0, resource.capacity))
        users = resource.users
        previous_users = state.users
        if len(users) == len(previous_users) and (not users or users[-1] in previous_users):
            return
        state.users = dict.fromkeys(users)
        # A user that goes when another request is put has been preempted.
        ending = Recorder.interrupt if original.__name__ == "_trigger_put" else Recorder.finish
        for request in previous_users:
            if request not in state.users:
                self._end_request(request, resource, ending)
        for request in users:
            if request not in previous_users and getattr(request, "_simreel", None):
                state.waiting.pop(request, None)
                traced.log.start(now, vars(request)["_simreel"].key, state.key)


def _start_tracing(resource: Any, traced: TracedEnvironment) -> bool:
    """Declare a resource at its first use, and return whether it can be traced."""
    if not isinstance(resource, simpy.Resource | simpy.Container | simpy.Store):
        name = type(resource).__name__
        warning = Problem("not_traced", f"`{name}` is a kind of resource that is not traced", value=name)
        traced.warnings[warning] = None
        return False
    if len(traced.clues) >= _MOST_RESOURCES:
        traced.warnings[_TOO_MANY_RESOURCES] = None
        return False
    state: _ResourceState = vars(resource)["_simreel"]
    state.clues = state.clues.settle(resource)
    traced.clues[state.key] = state.clues
    if isinstance(resource, simpy.Resource):
        traced.log.station(state.key, resource.capacity)
        state.value = resource.capacity
    else:
        is_bounded = resource.capacity != math.inf
        traced.log.place("level", state.key).capacity = float(resource.capacity) if is_bounded else None
        state.value = _level_of(resource)
        traced.log.level(0, state.key, state.value)
    return True


def _join_queue(request: Any, resource: Any, traced: TracedEnvironment) -> None:
    env = resource._env
    now = env.now - traced.start
    item = _item_of(env.active_process, traced, now)
    item.open_requests += 1
    request._simreel = item
    resource._simreel.waiting[request] = None
    env._simreel_requested[resource] = None
    if resource.capacity != math.inf:
        traced.log.queue(now, item.key, resource._simreel.key)


def _item_of(process: Any, traced: TracedEnvironment, now: float) -> _Item:
    """Return the item that a process works for. If this is its first request, the item arrives."""
    if process is None:
        key = traced.new_key()
        traced.log.arrive(now, key, "outside any process")
        return _Item(key, has_ended=True)
    state: _ProcessState = process._simreel
    while not state.item and state.parent and _is_part_of(process, state.parent):
        traced.processes_followed[_source_of(process)] += 1
        process = state.parent
        state = process._simreel
    if state.item:
        return state.item
    item = _Item(traced.new_key())
    state.item = item
    traced.processes_followed[_source_of(process)] += 1
    # Items that are all started before the run usually wait first for their time to arrive.
    traced.log.arrive(state.started_at if state.parent else now, item.key, _source_of(process))

    def end(ended: Any) -> None:
        item.has_ended = True
        _leave_if_done(item, traced, ended.env.now - traced.start)

    process.callbacks.append(end)
    return item


def _is_part_of(child: Any, parent: Any) -> bool:
    """Return whether a process is a part of its parent's work, and not one of many items that it started."""
    awaited = parent.target if parent.is_alive else None
    if not isinstance(awaited, Condition):
        return awaited is child
    children = _processes_in(awaited)
    if child not in children:
        return False
    if parent._simreel.item:
        return True
    # The script's one main process starts items, even when it starts only one.
    is_main = not parent._simreel.parent and parent.env._simreel.processes_started[_source_of(parent)] == 1
    do_different_jobs = len({process.name for process in children}) == len(children)
    return do_different_jobs and not (is_main and len(children) == 1)


def _processes_in(condition: Condition) -> list[simpy.Process]:
    """Return the processes that an `all_of` or an `any_of` waits for, at any depth."""
    processes = []
    pending: list[simpy.Event] = [condition]
    while pending:
        event = pending.pop()
        if isinstance(event, Condition):
            pending += event._events
        elif isinstance(event, simpy.Process):
            processes.append(event)
    return processes


def _source_of(process: Any) -> str:
    """Return the name of a process's function, or of the class whose main method that is."""
    name = getattr(process._generator, "__qualname__", "process").rpartition("<locals>.")[2]
    owner, _, method = name.rpartition(".")
    return owner if owner and method in ("run", "process", "life", "working", "__call__") else method


def _level_of(resource: Any) -> float:
    return float(resource.level if isinstance(resource, simpy.Container) else len(resource.items))


def _leave_if_done(item: _Item, traced: TracedEnvironment, now: float) -> None:
    """A process that ends without releasing keeps its server, in SimPy and so here."""
    if item.has_ended and not item.open_requests:
        traced.log.leave(now, item.key)


def _numbers(environments: list[int]) -> str:
    if len(environments) > 6:
        return f"{environments[0]} to {environments[-1]}"
    return listed(map(str, environments))
