"""Looking at a script's objects without slowing it, or the tracer, down."""

from typing import Any


def attributes_of(thing: object) -> dict[Any, Any]:
    """Return an object's `__dict__`, or an empty one.

    Once that has been asked for, Python 3.11 and 3.12 read the object's attributes far more slowly, for as
    long as it shares its keys with others of its class. Taking an entry out and putting it back ends that.
    """
    attributes = getattr(thing, "__dict__", None)
    if not isinstance(attributes, dict):
        return {}
    if attributes and type(attributes) is dict:
        attributes.update([attributes.popitem()])
    return attributes


identity = object.__hash__
"""This tells objects apart as `id` does. Each call of that is audited, which is slow under a hook."""
