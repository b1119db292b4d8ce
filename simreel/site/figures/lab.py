"""`::: lab`: a guided story, and then free play with actions, rewinding and branches."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, cast

from markupsafe import Markup
from pydantic import Field, PrivateAttr
from typing_extensions import override

from simreel.engines import ENGINES
from simreel.log import Log
from simreel.model.actions import ActionList, parse_actions
from simreel.portable.spec import Json
from simreel.site.config import Seed
from simreel.site.context import Site
from simreel.site.figures.base import Drawing, Quotable
from simreel.site.figures.lab_controls import Control, default_controls, read_controls
from simreel.site.figures.lab_figures import check_expectations, figures_of
from simreel.site.figures.lab_story import Scene, Step, tell
from simreel.site.figures.replayer import end_of, still
from simreel.site.pages.markdown import at_line, render
from simreel.site.pages.page_types import Header, LabOptions, StoryStep
from simreel.site.pages.references import Origin
from simreel.site.runs.model_files import run_twice
from simreel.site.runs.results import Results
from simreel.site.scenery import Scenery

_ENGINE = ENGINES["rust"]


@dataclass(frozen=True)
class _Told:
    original: Log
    scenes: list[Scene]
    file: str
    """The log of the whole story, in the site."""

    @property
    def last(self) -> Log:
        return self.scenes[-1].log if self.scenes else self.original


class Lab(Quotable):
    """A replayer whose reader can act on the run."""

    seed: Seed | None = None
    controls: str | None = None
    """By default every source can publish, and every limited station or resource can crash or change size."""
    setup: str = ""
    """Actions at time 0, which the original run has too."""
    seconds: float = Field(default=120, ge=1, le=86_400)
    """How long free play takes over the whole run at 1×."""
    _steps: list[Step] = PrivateAttr(default_factory=list)
    _told: _Told | None = PrivateAttr(default=None)

    def add_step(self, step: Step) -> None:
        """Add the next step of its story."""
        self._steps.append(step)

    def _set_up(self, results: Results) -> ActionList:
        taken = ActionList(results.model_file)
        for name, args in parse_actions(self.setup):
            taken.add(0, name, args)
        return taken

    def _tell(self, results: Results, site: Site) -> _Told:
        def run(actions: list[Json]) -> Log:
            spec = results.model_file.spec(results.seed if self.seed is None else self.seed, actions)
            return Log(site.fetch(["lab", spec.header()], lambda: [run_twice(_ENGINE, spec)[0].text])[0])

        if self._told is None:
            taken = self._set_up(results)
            original = run(taken.actions)
            scenes = tell(self._steps, taken, run, site)
            for scene in (scene for scene in scenes if scene.step.options.expect):
                with at_line(scene.step.line):
                    check_expectations(scene, figures_of(scene, original, site), results.model.params)
            last = scenes[-1].log if scenes else original
            file = site.files.add(f"logs/{results.name}/story-{last.sha256[:8]}.json", last.text)
            self._told = _Told(original, scenes, file.path)
        return self._told

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        told = self._tell(results, site)
        values = {
            str(number): figures_of(scene, told.original, site)
            for number, scene in enumerate(told.scenes, start=1)
        }
        detail = f"the story’s run on the {_ENGINE.label}, seed {told.last.spec.seed}"
        log, anchor = told.last, f"origin-{self.name}"
        return values, Origin(anchor, results.model.title, detail, "the story’s run", log.sha256, told.file)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        model = results.model_file
        told = self._tell(results, site)
        trial = self._set_up(results)
        written = default_controls(model) if self.controls is None else self.controls
        groups: dict[str, list[Control]] = defaultdict(list)
        for control in read_controls(written, model, trial):
            groups[control.label].append(control)
        # The picture must have room for all that the story does and the controls allow.
        stage_header = model.spec(0, [*trial.actions, *told.last.spec.actions]).header()
        opening, at = (told.scenes[0].log, told.scenes[0].end) if told.scenes else (told.original, 0.0)
        # Its places stand as they suit the whole story, which may use routes that the original does not.
        whole = site.layouts(results, stage_header, told.last)
        layouts, scenery = site.layouts(results, stage_header, opening, whole), site.scenery(results)
        steps = [
            StoryStep(
                start=scene.start,
                end=scene.end,
                marks=scene.marks,
                events=scene.events,
                highlight=scene.highlight,
                actions=len(scene.log.spec.actions),
                seconds=scene.step.options.seconds,
                sha256=scene.log.sha256,
            )
            for scene in told.scenes
        ]
        live = LabOptions(
            header=cast(Header, told.original.header),
            sha256=told.original.sha256,
            arrangements=whole["arrangements"],
            stageHeader=cast(Header, stage_header),
            story=cast(Any, list(told.last.spec.actions)),
            steps=steps,
            seconds=self.seconds,
        )
        texts = [{"title": scene.step.options.title, "body": _body(scene, scenery)} for scene in told.scenes]
        extras = {"title": results.title, "steps": texts, "groups": groups, "warnings": [], "python_size": ""}
        text = f"A lab on the {_ENGINE.label}, seed {told.last.spec.seed}, SHA-256 `{told.last.sha256}`."
        return Drawing(still(opening, scenery, layouts, at, _ENGINE.label, site) | extras, live, text)


def _body(scene: Scene, scenery: Scenery) -> Markup:
    """Return a step's text, with the time of each explained event in place of its name."""
    clock = scenery.clock(scene.log, end_of(scene.log))
    for number, ((item, code), t) in enumerate(zip(scene.step.explanations(), scene.marks, strict=True), 1):
        item.attrs |= {"data-mark": number, "value": number}
        time = Markup("<time>{}</time>").format(clock.text(t))
        code.type, code.content = "html_inline", str(time)
    return Markup(render(scene.step.body))
