"""Publish a discrete-event simulation as a page that readers can replay and verify.

This file also runs in Pyodide, so it imports nothing until a name is asked for.
"""

__version__ = "0.1.0"
