"""SimPy's environments and processes, and which process acts for which."""

from typing import Any

import simpy
from simpy.events import Condition

from simreel.portable.trace.hooks.patching import Method, Patches
from simreel.portable.trace.journal import END, SPAWN, Actor
from simreel.portable.trace.tracer import Tracer

_MAIN_METHODS = ("run", "process", "life", "working", "__call__")


def watch_processes(tracer: Tracer, patches: Patches) -> None:
    """Hook into the making of environments and of processes."""
    kinds: dict[str, str] = {}
    downtime = tracer.downtime

    def new_environment(original: Method, env: Any, *args: Any, **options: Any) -> None:
        original(env, *args, **options)
        journal = env._simreel = tracer.new_journal(env.now)
        if journal.is_kept:
            journal.now = lambda: env.now - journal.start

    def new_process(original: Method) -> Method:
        def hook(process: Any, env: Any, generator: Any) -> None:
            original(process, env, generator)
            journal = env._simreel
            if not journal.is_kept:
                return
            name = getattr(generator, "__qualname__", "process")
            kind = kinds.get(name) or kinds.setdefault(name, _kind_of(name))
            parent = process._simreel_parent = env._active_proc
            now = env._now - journal.start
            actor = process._simreel = Actor(
                kind, parent and owner_of(parent)._simreel, now, kind in downtime
            )
            journal.started[kind] = journal.started.get(kind, 0) + 1
            journal.actors.append(actor)
            journal.entries.append((now, SPAWN, actor))
            process.callbacks.append(_note_end)

        return hook

    patches.around(simpy.Environment, "__init__", new_environment)
    patches.wrap(simpy.Process, "__init__", new_process)


def _note_end(process: Any) -> None:
    journal = process.env._simreel
    now = process._simreel.ended_at = process.env._now - journal.start
    journal.entries.append((now, END, process._simreel))


def owner_of(process: Any) -> Any:
    """Return the process that this one acts for, which is usually itself."""
    while True:
        actor, parent = process._simreel, process._simreel_parent
        if actor.has_asked or parent is None or actor.is_downtime or not _is_part_of(process, parent):
            return process
        actor.is_part = True
        process = parent


def asking_actor(process: Any) -> Actor:
    """Return the actor for which a process makes a request or a get."""
    actor: Actor = process._simreel
    if actor.has_asked:
        return actor
    process = owner_of(process)
    owner: Actor = process._simreel
    if not owner.has_asked:
        owner.has_asked = True
        # Those who already wait for it to end hear of that before the journal does.
        if len(process.callbacks) > 1:
            process.callbacks.remove(_note_end)
            process.callbacks.append(_note_end)
    return owner


def _is_part_of(child: Any, parent: Any) -> bool:
    """Return whether a process is a part of its parent's work, and not one of many items that it started."""
    awaited = parent._target
    if not isinstance(awaited, Condition):
        return awaited is child and parent.is_alive
    if not hasattr(awaited, "_simreel"):
        children = _processes_in(awaited)
        vars(awaited)["_simreel"] = (
            set(children),
            len({process.name for process in children}) == len(children),
        )
    children, do_different_jobs = vars(awaited)["_simreel"]
    if child not in children or not parent.is_alive:
        return False
    if parent._simreel.has_asked:
        return True
    child._simreel.is_awaited = True
    # The script's one main process starts items, even when it starts only one.
    return bool(do_different_jobs and not (len(children) == 1 and _is_main(parent)))


def _is_main(process: Any) -> bool:
    return process._simreel_parent is None and process.env._simreel.started[process._simreel.kind] == 1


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


def _kind_of(qualified_name: str) -> str:
    """Return the name of a process's function, or of the class whose main method that is."""
    owner, _, method = qualified_name.rpartition("<locals>.")[2].rpartition(".")
    return owner if owner and method in _MAIN_METHODS else method
