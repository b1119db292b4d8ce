"""A program in the process language, on SimPy. docs/language.md has its rules.

SimPy keeps the clock and the calendar. Sources and shifts are processes, and each service, patience and
failure is a timeout. Its own resources cannot grant several things at once or not at all, so the pools here
are ours.

Everything goes on the calendar in the order in which the kernel puts it there, so the two give the same
events.
"""

from simreel.portable.canonical import LogWriter
from simreel.portable.engines.process_language.simulation import Simulation
from simreel.portable.program import Program


def run(program: Program, seed: int, log: LogWriter) -> None:
    """Run a program to its end. Raises RunError past the log's limits, or for a value that makes no sense."""
    Simulation(program, seed, log).run()
