"""Seeing a script read a queue's length, or change a queue itself.

Watching an attribute slows SimPy down, so only those that the script's text mentions are watched.
"""

import sys
from types import FrameType
from typing import Any

import simpy
from simpy.resources.base import BaseResource

from simreel.portable.trace.hooks.patching import Method, Patches
from simreel.portable.trace.hooks.simpy_processes import owner_of
from simreel.portable.trace.hooks.simpy_states import State
from simreel.portable.trace.hooks.simpy_waits import latest_pause
from simreel.portable.trace.tracer import Tracer

_OWNERS: dict[str, type] = {
    "queue": simpy.Resource,
    "users": simpy.Resource,
    "count": simpy.Resource,
    "put_queue": BaseResource,
    "get_queue": BaseResource,
    "items": simpy.Store,
    "level": simpy.Container,
}
_PASSES_IT_ON = ("items", "count", "n_waiting")
"""The properties by which a library's wrapper shows what it wraps."""
_CHANGES_A_LIST = (
    r"\.(remove|pop|clear)\(|\bdel\b"
    r"|\.(items|(put_|get_)?queue)(\.(append|extend|insert)|(\[.*\])? *\+?=[^=])"
)


class Looks:
    """Watches the attributes that say how full or how busy one of SimPy's objects is."""

    def __init__(self, tracer: Tracer, patches: Patches) -> None:
        self._tracer = tracer
        self._patches = patches
        self._watched: set[tuple[type, str]] = set()
        self._checks_steps = False

    def watch_what_is_mentioned(self) -> None:
        """Watch each attribute that the author's code has come to mention."""
        code = self._tracer.code
        if code.has_grown():
            for name, owner in _OWNERS.items():
                if code.mentions(rf"\.{name}\b(?!\()"):
                    self.watch(owner, name)
            if self._watched and code.mentions(_CHANGES_A_LIST):
                self.check_after_each_step()

    def watch(self, owner: type, name: str) -> None:
        """Watch an attribute or a property of a class."""
        if (owner, name) in self._watched:
            return
        self._watched.add((owner, name))
        original = vars(owner).get(name)
        is_authors = self._tracer.code.has

        def get(resource: Any) -> Any:
            frame = sys._getframe(1)
            if frame.f_code.co_name in _PASSES_IT_ON and frame.f_back:
                frame = frame.f_back
            if is_authors(frame.f_code.co_filename):
                self._note(resource, frame)
            if original:
                return original.__get__(resource)
            try:
                return resource.__dict__[name]
            except KeyError:
                raise AttributeError(name) from None

        def put(resource: Any, value: object) -> None:
            resource.__dict__[name] = value

        self._patches.set(owner, name, property(get, None if original else put))

    def check_after_each_step(self) -> None:
        """Look for changes by hand, in each object that the script has reached into."""
        if not self._checks_steps:
            self._checks_steps = True
            self._patches.wrap(simpy.Environment, "step", _checking_step)

    def _note(self, resource: Any, frame: FrameType) -> None:
        attributes = vars(resource)
        state: State | None = attributes.get("_simreel")
        if state is None or not state.facility.journal.is_kept:
            return
        env, facility = attributes.get("_env") or resource.env, state.facility
        env._simreel.exposed[state] = attributes
        state.looker = env.active_process and owner_of(env.active_process)._simreel
        if not state.looker:
            return
        if state.is_resource:
            content, waiting = len(attributes["users"]), attributes["put_queue"]
        else:
            content = len(attributes["items"]) if facility.kind == "store" else attributes.get("_level", 0)
            waiting = attributes["get_queue"]
        now = env.now - facility.journal.start
        pause = latest_pause(env.active_process)
        self._tracer.note_look(now, state.looker, facility, frame, content, len(waiting), pause)


def _checking_step(original: Method) -> Method:
    def hook(env: Any) -> None:
        original(env)
        for state, attributes in env._simreel.exposed.items():
            if state.facility.entries is not None:
                state.note_changes_by_hand(env._now - state.facility.journal.start, attributes)

    return hook
