"""`::: film`: what salabim's own animator makes of a model."""

from collections import defaultdict
from dataclasses import asdict, replace

from pydantic import Field

from simreel.engines import ENGINES
from simreel.log import Log
from simreel.portable import wording
from simreel.portable.errors import CheckFailed, InputError
from simreel.portable.plan import Plan
from simreel.portable.spec import Json, Limits, Spec
from simreel.site.context import Site
from simreel.site.figures.axis import round_step
from simreel.site.figures.base import Drawing, Figure
from simreel.site.results import Results

_ARRIVALS = 15
_MOST_FRAMES, _MOST_STATIONS = 600, 30


class Film(Figure):
    span: float | None = Field(default=None, gt=0)
    """The simulated time that it covers; by default, enough for some fifteen arrivals."""
    seconds: int = Field(default=6, ge=1)
    fps: int = Field(default=10, ge=1, le=50)

    def draw(self, results: Results, site: Site) -> Drawing:
        # salabim and Pillow take a while to import, and most pages have no film.
        from simreel.portable import film
        from simreel.portable.film_scene import THEMES, Script

        spec = self._spec(results)
        plan = Plan(spec)
        log, _ = ENGINES["salabim"].record(spec, Limits())
        script = Script(
            results.model.title, dict(results.model.labels), "", self.seconds * self.fps + 1, self.fps
        )
        stem = f"films/{results.name}-{log.sha256[:8]}-{script.frames}at{self.fps}"
        themes: Json = {}
        for theme in site.progress.track(THEMES, f"{results.name}: salabim's film", len(THEMES)):
            made = film.render(spec, replace(script, theme=theme), Limits())
            if made.log != log.text:
                raise CheckFailed(f"engine salabim does not repeat on seed {spec.seed} while it is filmed")
            decoded = film.decode(made.webp)
            file = site.files.add(f"{stem}-{theme}.webp", made.webp)
            still = site.files.add(f"{stem}-{theme}-still.webp", film.still(made.webp, decoded.frames // 2))
            themes[theme] = asdict(decoded) | {"url": file.url, "still": still.url, "bytes": len(made.webp)}
        site.films[stem] = {
            "log": site.files.add(f"{stem}.json", log.text).path,
            "sha256": log.sha256,
        } | themes

        download = site.python_download("film")
        shared = site.python.runtime
        still_data = {
            "themes": themes,
            "film": themes["light"],
            "log": log,
            "loops": count_loops(log),
            "span": wording.duration(plan.horizon, plan.time_unit),
            "download": download,
            "extra": sum(it.gzipped for it in site.python.packages["film"] if it not in shared),
        }
        live = {"header": log.header, "script": asdict(script), "log": log.sha256, "themes": themes}
        return Drawing(still_data, live)

    def _spec(self, results: Results) -> Spec:
        """The model's run, with its horizon drawn in to the end of the film."""
        spec, solved = results.model.spec(results.seed), results.closed_form
        plan = Plan(spec)
        if self.seconds * self.fps >= _MOST_FRAMES:
            raise InputError(f"a film has at most {_MOST_FRAMES} frames; lower `seconds` or `fps`")
        if len(plan.stations) > _MOST_STATIONS:
            raise InputError(f"a film shows at most {_MOST_STATIONS} stations")
        if self.span and self.span > plan.horizon:
            raise InputError(f"`span` must be within the horizon of {wording.exact(plan.horizon)}")
        gap = wording.SECONDS[solved.per] / wording.SECONDS[plan.time_unit] / solved.arrivals
        span = self.span or min(plan.horizon, round_step(_ARRIVALS * gap, 1))
        return replace(spec, model=spec.model | {"horizon": span})


def count_loops(log: Log) -> int:
    """How often an item came back to a station on its way. One trip round a loop counts once."""
    effects = Plan(log.spec).effects()
    ways: dict[int, list[str]] = defaultdict(list)
    waiting: set[int] = set()
    loops = 0
    for event in log.events:
        (effect, place), item = effects[event["type"]], event["id"]
        if effect in ("hold", "capacity"):
            continue
        if not (effect == "serve" and item in waiting and ways[item][-1] == place):
            if place in (way := ways[item]):
                loops += 1
                del way[way.index(place) :]
            way.append(place)
        (waiting.add if effect == "queue" else waiting.discard)(item)
    return loops
