"""A generator for one run of Ciw, which would otherwise draw from Python's global one."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import ciw

_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def own_generator(seed: int) -> Iterator[random.Random]:
    """Ciw draws what it would after `ciw.seed(seed)`.

    A lock alone would not do: other threads, such as a Dask worker's own, draw from the global generator too.
    """
    generator, shared = random.Random(), getattr(random.random, "__self__")  # noqa: B009 (its type hides it)
    with _ONE_AT_A_TIME:
        modules = [module for name, module in list(sys.modules.items()) if name.startswith("ciw.")]
        uses = [
            (module, name, value)
            for module in modules
            for name, value in vars(module).items()
            if value is random or getattr(value, "__self__", None) is shared
        ]
        numpys = ciw.rng
        try:
            for module, name, value in uses:
                setattr(module, name, generator if value is random else getattr(generator, value.__name__))
            ciw.seed(seed)
            yield generator
        finally:
            ciw.rng = numpys
            for module, name, value in uses:
                setattr(module, name, value)
