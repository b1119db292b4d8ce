"""Replications: from a second core, in bounded memory, and under a slider in Chromium."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import simreel
from bench.sites import factory_site, visiting
from bench.timing import FACTORY, Row, best_of

# This measures from the input event until the results are in the page.
_MOVE = """async (stop) => {
    const [slider, results] = ["input", "[data-part=results]"].map((css) => document.querySelector(css));
    const start = performance.now();
    slider.value = stop;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => {
        const watcher = new MutationObserver(() => results.ariaBusy === "false" && done());
        watcher.observe(results, { attributes: true });
    });
    return performance.now() - start;
}"""
# This works only on Linux. getrusage would report the peak of the process that started this one.
_PEAK = """import simreel, sys
simreel.study(sys.argv[1], params={"reviewers": 2, "horizonMin": float(sys.argv[2])}, replications=2)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def _second_core() -> Row:
    jobs = {str(n): partial(simreel.study, FACTORY, replications=4000, workers=n) for n in (1, 2)}
    one, two = best_of(5, jobs).values()
    detail = f"a study of 4,000 runs in {two:.2f} s against {one:.2f} s"
    return Row("A second core", f"{one / two:.2f}×", "1.7× or more", one / two >= 1.7, detail)


def _memory() -> Row:
    command = [sys.executable, "-c", _PEAK, str(FACTORY)]
    short, long = (int(subprocess.check_output([*command, horizon])) for horizon in ("6e4", "6e7"))
    detail = f"a peak of {long / 1024:.0f} MB against {short / 1024:.0f} MB, for 1,000 times the events"
    return Row("Memory, by events", f"{long / short:.2f}×", "1.1× or less", long / short <= 1.1, detail)


def _slider() -> Row:
    with factory_site('::: whatif params="agents=4:8"\n:::\n') as site, visiting(site) as page:
        page.keyboard.press("Shift")
        page.wait_for_selector("[aria-busy=false]")
        page.wait_for_timeout(1000)
        times = [page.evaluate(_MOVE, 1 + move % 5) for move in range(30)]
    middle = statistics.median(times)
    detail = f"the median of 30 moves; the slowest took {max(times):.0f} ms"
    return Row(
        "200 replications after a slider's move", f"{middle:.0f} ms", "100 ms or less", middle <= 100, detail
    )


def measure() -> Iterator[Row]:
    """Yield rows for the gain from a second core, the memory of a long run, and a slider's delay."""
    yield _second_core()
    yield _memory()
    yield _slider()
