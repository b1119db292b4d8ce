"""The commands that describe a model."""

import json

from simreel.cli.options import AsJson, ModelPath, Settings, overrides


def check(model: ModelPath, settings: Settings = None, as_json: AsJson = False) -> None:
    """Check a model, and print its closed form and the engines that can run it."""
    from simreel.cli.reports import print_closed_form, print_trial_run
    from simreel.engines import ENGINES
    from simreel.model import closed_form, load_model
    from simreel.model.warnings import model_warnings

    checked = load_model(model, overrides(settings))
    shown = checked.presentation
    if shown.background or shown.icons or shown.item_icons:
        from simreel.site.scenery import Scenery

        Scenery(checked, publish=lambda path, data: path.name)
    solved = closed_form(checked.spec())
    problems = model_warnings(checked)
    obstacles = {name: engine.obstacle(checked.spec()) for name, engine in ENGINES.items()}
    if as_json:
        extra = {
            "caveat": solved.caveat,
            "warnings": [problem.message for problem in problems],
            "problems": [problem.to_json() for problem in problems],
            "engines": {name: obstacle.reason if obstacle else None for name, obstacle in obstacles.items()},
        }
        print(json.dumps(solved.model_dump() | extra, indent=2))
    else:
        print_closed_form(checked, solved, obstacles)
        if not solved.applies:
            print_trial_run(checked)
        for problem in problems:
            print(f"\nwarning: {problem.message}")


def schema() -> None:
    """Print the JSON Schema of model files, for editors."""
    from simreel.site.starter import schema_text

    print(schema_text(), end="")
