"""`::: film`: what salabim's own animator makes of a model."""

import json
from collections import defaultdict
from dataclasses import asdict, replace
from importlib.metadata import version

from pydantic import Field

from simreel.engines import ENGINES
from simreel.log import Log
from simreel.portable import wording
from simreel.portable.errors import CheckFailed, InputError
from simreel.portable.plan import Plan
from simreel.portable.spec import Json, Limits, Spec
from simreel.progress import Progress
from simreel.site.context import Site
from simreel.site.figures.axis import round_step
from simreel.site.figures.base import Drawing, Figure
from simreel.site.pages.markdown_twin import plain
from simreel.site.runs.results import Results

_ARRIVALS = 15
_MOST_FRAMES, _MOST_STATIONS = 600, 30


class Film(Figure):
    span: float | None = Field(default=None, gt=0)
    """The simulated time that it covers; by default, enough for some fifteen arrivals."""
    seconds: int = Field(default=6, ge=1)
    fps: int = Field(default=10, ge=1, le=50)

    def draw(self, results: Results, site: Site) -> Drawing:
        spec = self._spec(results)
        plan, frames = Plan(spec), self.seconds * self.fps + 1
        script = {
            "title": results.model.title,
            "labels": dict(results.model.labels),
            "frames": frames,
            "fps": self.fps,
        }
        key = ["film", spec.header(), script, version("pillow")]
        facts, text, *images = site.cache.fetch(
            key, lambda: _shoot(spec, script, results.name, site.progress)
        )
        log = Log(text)
        stem = f"films/{results.name}-{log.sha256[:8]}-{frames}at{self.fps}"
        themes: Json = json.loads(facts)
        for (theme, entry), webp, frame in zip(themes.items(), images[::2], images[1::2], strict=True):
            entry["url"], entry["bytes"] = site.files.add(f"{stem}-{theme}.webp", webp).url, len(webp)
            entry["still"] = site.files.add(f"{stem}-{theme}-still.webp", frame).url
        site.films[stem] = {
            "log": site.files.add(f"{stem}.json", log.text).path,
            "sha256": log.sha256,
        } | themes

        labels, film = results.model.labels, themes["light"]
        contents = [
            wording.counted(log.stats.arrived, "arrival"),
            f"{wording.counted(count_loops(log), 'loop')} back",
        ]
        contents += [f"{it.count:,} at {labels[name]}" for name, it in log.stats.exits.items()]
        span, size = wording.duration(plan.horizon, plan.time_unit), f"{film['width']} × {film['height']}"
        facts_text = (
            f"Drawn by salabim at build time, seed {spec.seed}: {span} in {film['frames']} frames of {size}. "
            f"It holds {wording.listed(contents)}."
        )
        download = site.python_download("film")
        if site.single_file:
            site.left_out[f"the film of `{results.name}`, but for one frame"] = None
        still = {
            "themes": themes,
            "film": film,
            "facts": facts_text,
            "log_file": f"{stem}.json",
            "download": download,
            "extra": sum(it.gzipped for it in download if it in site.python.packages["film"]),
        }
        live = {"header": log.header, "script": script, "log": log.sha256, "themes": themes}
        return Drawing(still, live if download else {}, plain(facts_text))

    def _spec(self, results: Results) -> Spec:
        """The model's run, with its horizon drawn in to the end of the film."""
        spec, solved = results.model.spec(results.seed), results.closed_form
        plan = Plan(spec)
        if refusal := ENGINES["salabim"].refusal(spec):
            raise InputError(f"salabim cannot film `{results.name}`: it does not support {refusal}")
        if self.seconds * self.fps >= _MOST_FRAMES:
            raise InputError(f"a film has at most {_MOST_FRAMES} frames; lower `seconds` or `fps`")
        if len(plan.stations) > _MOST_STATIONS:
            raise InputError(f"a film shows at most {_MOST_STATIONS} stations")
        if self.span and self.span > plan.horizon:
            raise InputError(f"`span` must be within the horizon of {wording.exact(plan.horizon)}")
        gap = wording.SECONDS[solved.per] / wording.SECONDS[plan.time_unit] / solved.arrivals
        span = self.span or min(plan.horizon, round_step(_ARRIVALS * gap, 1))
        return replace(spec, model=spec.model | {"horizon": span})


def _shoot(spec: Spec, script: Json, name: str, progress: Progress) -> list[bytes]:
    """What each theme's file holds, as JSON; the log; and then each theme's film and still."""
    # salabim and Pillow take a while to import, and most builds need neither.
    from simreel.portable.film import filming
    from simreel.portable.film.layout import THEMES, Script

    log, _ = ENGINES["salabim"].record(spec, Limits())
    facts, images = {}, []
    for theme in progress.track(THEMES, f"{name}: salabim's film", len(THEMES)):
        made = filming.render(spec, Script(theme=theme, **script), Limits())
        if made.log != log.text:
            raise CheckFailed(f"engine salabim does not repeat on seed {spec.seed} while it is filmed")
        facts[theme] = asdict(decoded := filming.decode(made.webp))
        images += [made.webp, filming.still(made.webp, decoded.frames // 2)]
    return [json.dumps(facts).encode(), log.text, *images]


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
