"""`::: python`: the reader reruns a Python engine in their own browser."""

from simreel.portable.errors import InputError
from simreel.site.context import Site
from simreel.site.figures.base import Drawing, EngineName, Figure
from simreel.site.results import Results


class PythonRerun(Figure):
    engine: EngineName = "simpy"

    def draw(self, results: Results, site: Site) -> Drawing:
        run = results.paths[results.path(self.engine)]
        if run.engine.in_browser != "pyodide":
            raise InputError(f"engine `{self.engine}` does not run in Pyodide")
        still = {
            "engine": run.engine,
            "log": run.logs[results.seed],
            "payload": site.payload(run.engine),
            "download": site.download(run.engine),
        }
        text = f"{run.engine.label} on seed {results.seed} gives SHA-256 `{run.logs[results.seed].sha256}`."
        return Drawing(still, {"engine": self.engine}, text)
