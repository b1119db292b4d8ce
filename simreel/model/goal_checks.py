"""Reading `[targets]` and `[measures]`, against the places and the metrics of what they are about."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from simreel import _kernel
from simreel.model import expressions
from simreel.model.expressions import Tree
from simreel.model.goals import Goals, Measure, Span, Target
from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.arithmetic import Undefined
from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import Json

_DOTTED_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*(?:\.\w+)+")


def read_goals(document: Document, key: Key, header: Json, labels: Mapping[str, str]) -> Goals:
    """Return the goals in the table at `key`, whose shape is sound, for the runs that have this header.

    Raises InputError with every problem in them.
    """
    table = document.data
    for part in key:
        table = table.get(str(part), {})
    goals = Goals(accepted=tuple(table.get("accept", ())))
    if not (table.get("targets") or table.get("measures")):
        return goals
    catalog = json.loads(_kernel.catalog(json.dumps(header)))
    params = header["params"]
    metrics = _kernel.metrics(json.dumps(header), goals.options())
    targets, measures = {}, {}
    for name, written in table.get("targets", {}).items():
        try:
            targets[name] = _target(written, catalog, params, labels)
        except InputError as error:
            document.complain_of((*key, "targets", name), error)
        metrics.append(f"targets.{name}")
    for name, written in table.get("measures", {}).items():
        entry = written if isinstance(written, dict) else {"value": written}
        try:
            tree = measure_tree(str(entry["value"]), params, metrics)
            measures[name] = Measure(tree, entry.get("label"), entry.get("unit"), str(entry["value"]))
        except InputError as error:
            document.complain_of((*key, "measures", name), error)
        metrics.append(f"measures.{name}")
    document.finish()
    return replace(goals, targets=targets, measures=measures)


def _target(written: Json, catalog: Json, params: Mapping[str, float], labels: Mapping[str, str]) -> Target:
    times = [key for key in ("time_in_system", "wait") if key in written]
    if len(times) != 1:
        raise InputError("a target has either `time_in_system` or `wait`", kind="bad_value", value="wait")
    if ("wait" in written) != ("at" in written):
        hint = 'write { wait = 1, at = "desk" }, or { time_in_system = 240 } for the whole stay'
        raise InputError("`wait` and `at` go together", kind="missing", value="at", hint=hint)

    def names(kind: str) -> list[str]:
        return [place["name"] for place in catalog["places"] if place["kind"] == kind]

    at = _named("station", written.get("at"), names("station"), labels)
    groups = [*catalog["classes"], *names("source"), *([] if at else names("exit"))]
    of = _named("class or source" if at else "class, source or exit", written.get("of"), groups, labels)
    within = expressions.parse(str(written[times[0]]), params, ())
    try:
        if expressions.evaluate(within, params) < 0:
            raise Undefined("is negative")
    except Undefined as cause:
        raise InputError(f"`{times[0]}` {cause}", kind="bad_value", value=written[times[0]]) from None
    return Target(Span(at, of), within, written.get("share"), written.get("label"))


def _named(what: str, written: str | None, names: Sequence[str], labels: Mapping[str, str]) -> str | None:
    """The author of a script or a table knows a place by its label."""
    if written is None or written in names:
        return written
    alike = [name for name in names if written.strip().casefold() == labels.get(name, name).casefold()]
    if len(alike) != 1:
        raise no_such(what, written, names)
    return alike[0]


def measure_tree(text: str, params: Collection[str], metrics: Sequence[str]) -> Tree:
    """Return the tree of an expression of parameters and metrics. Raises InputError, with no place.

    A measure may go by its own name, without `measures.` before it.
    """
    metrics = [name for name in metrics if name != "deadlocked"]
    meanings = {name.partition(".")[2]: name for name in metrics if name.startswith("measures.")}
    meanings |= {name: name for name in metrics if "." not in name}
    plain = text.strip()
    # A place's name may hold `-`, or be one of Python's own words, so a metric is parsed as a stand-in.
    for number, name in enumerate(
        sorted((name for name in metrics if "." in name and name in text), key=len)[::-1]
    ):
        plain = re.sub(rf"(?<![\w.]){re.escape(name)}(?![\w.])", f"_{number}", plain)
        meanings[f"_{number}"] = name
    if unknown := _DOTTED_NAME.search(plain):
        raise no_such("metric", unknown[0], metrics)
    try:
        tree = expressions.parse(plain, {*params, *meanings}, ())
    except InputError as error:
        [problem] = error.problems
        if problem.message.startswith("there is no parameter"):
            raise no_such("parameter or metric", str(problem.value), [*params, *metrics]) from None
        message = re.sub(r"\b_\d+\b", lambda found: meanings.get(found[0], found[0]), problem.message)
        raise InputError([replace(problem, message=message)]) from None
    if reading := next(expressions.readings(tree), None):
        message = f"a measure is of a whole run, so it cannot read `{reading[0]}`"
        raise InputError(
            message, kind="bad_value", value=reading[0], hint="use a metric, as `study` lists them"
        )
    for name in expressions.parameters_in(tree):
        if name in params and name in metrics:
            message = f"`{name}` is both a parameter and a metric"
            raise InputError(message, kind="ambiguous", value=name, hint="rename the parameter")

    def resolved(part: Tree) -> Tree:
        if isinstance(part, list):
            return [part[0], *map(resolved, part[1:])]
        return meanings[part] if isinstance(part, str) and part not in params else part

    return resolved(tree)
