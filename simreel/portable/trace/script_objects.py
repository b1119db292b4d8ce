"""Looking at a script's objects without slowing it, or the tracer, down."""

import gc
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


def own_attribute(thing: object, name: str) -> Any:
    """Return what `attributes_of(thing).get(name)` would, if possible without asking for the `__dict__`."""
    if hasattr(type(thing), name):
        return attributes_of(thing).get(name)
    try:
        return object.__getattribute__(thing, name)
    except AttributeError:
        return None


def may_have_a_dictionary(thing: object) -> bool:
    """Return False if none of an object's attributes is a dictionary. It does not ask for the `__dict__`."""
    return any(isinstance(each, dict) for each in gc.get_referents(thing))


identity = object.__hash__
"""This tells objects apart as `id` does. Each call of that is audited, which is slow under a hook."""
