"""Watching SimPy's resources. It schedules nothing and draws nothing, so the script cannot tell.

What it knows of each SimPy object is kept on that object, so that it keeps none of them alive.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import simpy
from simpy.events import Condition
from simpy.resources.base import BaseResource, Get, Put

from simreel.portable.errors import InputError
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.resource_names import Clues, labels
from simreel.portable.wording import counted, listed

_MOST_RESOURCES = 200


@dataclass
class World:
    """One environment."""

    number: int
    start: float
    now: float = 0
    used: bool = False
    log: Recorder = field(default_factory=Recorder)
    clues: dict[int, Clues] = field(default_factory=dict)
    made: int = 0
    """Resources and items are both numbered by this."""
    spawned: Counter[str] = field(default_factory=Counter)
    followed: Counter[str] = field(default_factory=Counter)
    missed: Counter[str] = field(default_factory=Counter)

    def next_number(self) -> int:
        self.made += 1
        return self.made


@dataclass
class _Item:
    key: int
    claims: int = 0
    ended: bool = False


@dataclass
class _Life:
    """Of a process."""

    parent: Any
    born: float
    item: _Item | None = None


@dataclass
class _Watch:
    """Of a resource."""

    key: int
    clues: Clues
    value: float | None = None
    """Its servers or its level, as last logged."""
    users: dict[Any, None] = field(default_factory=dict)
    waiting: dict[Any, None] = field(default_factory=dict)


def _awaits(parent: Any, child: Any) -> bool:
    """Whether `child` is a part of its parent's work, and not one of many items that it has started."""
    target = parent.target if parent.is_alive else None
    if not isinstance(target, Condition):
        return target is child
    events, children = list[simpy.Event]([target]), []
    while events:
        event = events.pop()
        events += event._events if isinstance(event, Condition) else ()
        children += [event] if isinstance(event, simpy.Process) else []
    is_lone = not parent._simreel.parent and parent.env._simreel.spawned[_source(parent)] == 1
    is_distinct = len({it.name for it in children}) == len(children) and not (is_lone and len(children) == 1)
    return child in children and (bool(parent._simreel.item) or is_distinct)


class Tracer:
    def __init__(self, wanted: int | None, is_theirs: Callable[[str], bool]) -> None:
        """`wanted` numbers an environment from 1. By default it is the first that uses a resource."""
        self._wanted, self._is_theirs = wanted, is_theirs
        self._worlds: list[World] = []
        self._chosen: World | None = None

    @property
    def saw_use(self) -> bool:
        return any(world.used for world in self._worlds)

    @contextmanager
    def watching(self) -> Iterator[None]:
        hooks: list[tuple[type, str, Callable[..., Any]]] = [
            (simpy.Environment, "__init__", self._new_environment),
            (simpy.Environment, "step", self._step),
            (simpy.Process, "__init__", self._new_process),
            (BaseResource, "__init__", self._new_resource),
            (BaseResource, "_trigger_put", self._trigger),
            (BaseResource, "_trigger_get", self._trigger),
            (Put, "__init__", self._ask),
            (Get, "__init__", self._ask),
            (Put, "cancel", self._cancel),
        ]

        def hooked(original: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
            return wraps(original)(lambda *args, **options: hook(original, *args, **options))

        originals = [(owner, name, vars(owner)[name]) for owner, name, _ in hooks]
        try:
            for (owner, name, original), (_, _, hook) in zip(originals, hooks, strict=True):
                setattr(owner, name, hooked(original, hook))
            yield
        finally:
            for owner, name, original in originals:
                setattr(owner, name, original)

    def _new_environment(self, original: Callable[..., None], env: Any, *args: Any, **options: Any) -> None:
        original(env, *args, **options)
        env._simreel = World(len(self._worlds) + 1, env.now)
        env._simreel_queues = {}
        self._worlds.append(env._simreel)

    def _step(self, original: Callable[..., None], env: Any) -> None:
        try:
            original(env)
        finally:
            env._simreel.now = env.now - env._simreel.start
        # Some scripts renege by taking a request out of the queue themselves.
        for resource in [it for it in env._simreel_queues if len(it._simreel.waiting) > len(it.put_queue)]:
            for request in [it for it in resource._simreel.waiting if it not in resource.put_queue]:
                self._drop(request, resource, "give_up")

    def _new_process(self, original: Callable[..., None], process: Any, env: Any, generator: Any) -> None:
        original(process, env, generator)
        process._simreel = _Life(env.active_process, env.now - env._simreel.start)
        env._simreel.spawned[_source(process)] += 1

    def _new_resource(
        self, original: Callable[..., None], resource: Any, env: Any, *args: Any, **options: Any
    ) -> None:
        original(resource, env, *args, **options)
        resource._simreel = _Watch(env._simreel.next_number(), Clues.gather(resource, self._is_theirs))

    def _world_of(self, resource: Any) -> World | None:
        """Where to log this resource, if anywhere. Python closing a dead run's processes is not news."""
        world: World = resource._env._simreel
        if isinstance(sys.exception(), GeneratorExit):
            return None
        world.used = True
        is_first = self._chosen is None or world.number < self._chosen.number
        if world.number == self._wanted or (is_first and not self._wanted):
            self._chosen = world
        if world is not self._chosen:
            return None
        watch: _Watch = resource._simreel
        if watch.key not in world.clues and not self._open(world, resource):
            return None
        return world

    def _open(self, world: World, resource: Any) -> bool:
        watch, is_station = resource._simreel, isinstance(resource, simpy.Resource)
        if not (is_station or isinstance(resource, simpy.Container | simpy.Store)):
            world.missed[f"`{type(resource).__name__}` is a kind of resource that is not traced"] += 1
            return False
        if len(world.clues) >= _MOST_RESOURCES:
            world.missed[f"only the first {_MOST_RESOURCES} resources to be used are traced"] += 1
            return False
        world.clues[watch.key] = watch.clues = watch.clues.settle(resource)
        if is_station:
            world.log.station(watch.key, resource.capacity)
            watch.value = resource.capacity
        else:
            world.log.place("level", watch.key).capacity = (
                None if resource.capacity == math.inf else float(resource.capacity)
            )
            world.log.level(0, watch.key, _level(resource))
            watch.value = _level(resource)
        return True

    def _ask(self, original: Callable[..., None], event: Any, resource: Any) -> None:
        world = self._world_of(resource)
        is_request = world and isinstance(resource, simpy.Resource) and isinstance(event, Put)
        event._simreel = None
        if world and is_request:
            now = resource._env.now - world.start
            event._simreel = item = self._item_of(resource._env.active_process, world, now)
            item.claims += 1
            resource._simreel.waiting[event] = resource._env._simreel_queues[resource] = None
            if resource.capacity != math.inf:
                world.log.queue(now, item.key, resource._simreel.key)
        try:
            original(event, resource)
        except RuntimeError:  # A queue with a `maxlen` is full.
            self._drop(event, resource, "give_up")
            raise
        if world and not event.triggered and not isinstance(resource, simpy.Resource):
            world.missed["processes that wait at a store or a container are not shown, only its level"] += 1

    def _item_of(self, process: Any, world: World, now: float) -> _Item:
        if process is None:
            world.log.arrive(now, key := world.next_number(), "outside any process")
            return _Item(key, ended=True)
        life: _Life = process._simreel
        while not life.item and life.parent and _awaits(life.parent, process):
            world.followed[_source(process)] += 1
            process, life = life.parent, life.parent._simreel
        if life.item:
            return life.item
        item = life.item = _Item(world.next_number())
        world.followed[_source(process)] += 1
        # Items that are all started before the run usually wait first for their time to arrive.
        world.log.arrive(life.born if life.parent else now, item.key, _source(process))

        def end(ended: Any) -> None:
            item.ended = True
            _leave_if_done(item, world, ended.env.now - world.start)

        process.callbacks.append(end)
        return item

    def _cancel(self, original: Callable[..., None], request: Any) -> None:
        original(request)
        if not request.triggered:
            self._drop(request, request.resource, "give_up")

    def _drop(self, request: Any, resource: Any, how: str) -> None:
        if (item := getattr(request, "_simreel", None)) and (world := self._world_of(resource)):
            now, request._simreel = resource._env.now - world.start, None
            getattr(world.log, how)(now, item.key, resource._simreel.key)
            item.claims -= 1
            resource._simreel.waiting.pop(request, None)
            _leave_if_done(item, world, now)

    def _trigger(self, original: Callable[..., None], resource: Any, cause: Any) -> None:
        """SimPy changes a resource only here. Comparing before with after covers subclasses too."""
        original(resource, cause)
        if not (world := self._world_of(resource)):
            return
        watch, now = resource._simreel, resource._env.now - world.start
        if not isinstance(resource, simpy.Resource):
            if _level(resource) != watch.value:
                watch.value = _level(resource)
                world.log.level(now, watch.key, watch.value)
            return
        if resource.capacity != watch.value and math.inf not in (resource.capacity, watch.value):
            watch.value = resource.capacity
            world.log.servers(now, watch.key, max(0, resource.capacity))
        users, known = resource.users, watch.users
        if len(users) == len(known) and (not users or users[-1] in known):
            return
        watch.users = dict.fromkeys(users)
        for request in (it for it in known if it not in watch.users):
            self._drop(request, resource, "interrupt" if original.__name__ == "_trigger_put" else "finish")
        for request in (it for it in users if it not in known and getattr(it, "_simreel", None)):
            watch.waiting.pop(request, None)
            world.log.start(now, vars(request)["_simreel"].key, watch.key)

    def result(self) -> tuple[Recorder, list[str]]:
        """What was seen, and notes on what was not."""
        world, used = self._chosen, [str(it.number) for it in self._worlds if it.used]
        choices = listed(used) if len(used) <= 6 else f"{used[0]} to {used[-1]}"
        if not self._worlds:
            raise InputError(
                "it made no SimPy environment in its own process; does it only define functions?"
            )
        if not used:
            raise InputError("it used no SimPy resource, store or container, so there is nothing to show")
        if world is None or not world.clues:
            raise InputError(
                f"environment {self._wanted or used[0]} has nothing to trace; choose from {choices}"
            )
        keys, log = sorted(world.clues), world.log
        named = dict(zip(keys, labels([world.clues[key] for key in keys]), strict=True))
        log.rename(named)
        log.horizon = world.now or 1
        notes = list(world.missed)
        if len(used) > 1 and not self._wanted:
            notes.append(
                f"this is environment {world.number} of {len(used):,}; choose from {choices} with --env"
            )
        if world.start:
            notes.append(f"the clock started at {world.start}, and the log counts from there")
        for name, count in world.followed.items():
            if (unseen := world.spawned[name] - count) > 0:
                notes.append(
                    f"{counted(unseen, f'`{name}` item')} never asked for a resource, and cannot be shown"
                )
        return log, notes


def _source(process: Any) -> str:
    """The process's function, or the class of which it is a method."""
    name = getattr(process._generator, "__qualname__", "process").rpartition("<locals>.")[2]
    owner, _, method = name.rpartition(".")
    return owner if owner and method in ("run", "process", "life", "working", "__call__") else method


def _level(resource: Any) -> float:
    return float(resource.level if isinstance(resource, simpy.Container) else len(resource.items))


def _leave_if_done(item: _Item, world: World, now: float) -> None:
    """A process that ends without releasing keeps its server, in SimPy and so here."""
    if item.ended and not item.claims:
        world.log.leave(now, item.key)
