"""The kernel's layouts of random models."""

import re
from itertools import combinations

import pytest
from hypothesis import given

from simreel.model import load_model
from simreel.site.context import layouts
from tests.helpers import ROOT, model_from
from tests.process_models import MODELS
from tests.random_models import models


def both_layouts(model):
    return layouts(model.spec().header(), model.labels).values()


def points_along(path):
    """Yield points on an SVG path that is a move and then cubic curves."""
    numbers = [float(number) for number in re.findall(r"-?[\d.]+", path)]
    controls = list(zip(numbers[::2], numbers[1::2], strict=True))
    for start in range(0, len(controls) - 1, 3):
        for u in (step / 10 for step in range(11)):
            weights = ((1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u * u * (1 - u), u**3)
            weighted = list(zip(weights, controls[start : start + 4], strict=True))
            yield [sum(weight * point[axis] for weight, point in weighted) for axis in (0, 1)]


def is_inside(x, y, card):
    """Return whether a point is in a card, and not merely on its outline."""
    is_across = card["x"] + 2 < x < card["x"] + card["width"] - 2
    return is_across and card["y"] + 2 < y < card["y"] + card["height"] - 2


def are_apart(first, second):
    return any(
        first[start] + first[size] < second[start] or second[start] + second[size] < first[start]
        for start, size in (("x", "width"), ("y", "height"))
    )


@given(models(refused=()))
def test_cards_keep_apart_and_routes_keep_clear_of_them(model):
    check_cards_and_routes(model)


def check_cards_and_routes(model):
    for layout in both_layouts(model):
        cards = layout["places"]
        assert sorted(card["name"] for card in cards) == sorted(model.labels)
        assert all(are_apart(first, second) for first, second in combinations(cards, 2))
        for edge in layout["edges"]:
            for x, y in points_along(edge["path"]):
                assert 0 <= x <= layout["width"] and 0 <= y <= layout["height"]
                assert not any(is_inside(x, y, card) for card in cards)


@given(models(refused=()))
def test_each_card_and_route_has_its_shapes_and_each_spot_is_on_its_card(model):
    for layout in both_layouts(model):
        cards, shapes = layout["places"], layout["shapes"]
        groups = [shape for shape in shapes if "place" in shape]
        assert [(group["place"], group["attributes"]["data-place"]) for group in groups] == [
            (index, card["name"]) for index, card in enumerate(cards)
        ]
        for index, edge in enumerate(layout["edges"]):
            path, label = (shape for shape in shapes if shape.get("edge") == index)
            assert (path["attributes"]["d"], label.get("text", "")) == (edge["path"], edge["label"])
        assert len(layout["item_classes"]) >= sum(card["kind"] == "source" for card in cards)
        for card in cards:
            for x, y in [*card["queue"], *card["seats"]]:
                assert is_inside(card["x"] + x, card["y"] + y, card)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples" / "models").glob("*.toml")), ids=lambda path: path.stem
)
def test_the_gallerys_resources_and_variables_stand_under_the_flow(path):
    model = load_model(path)
    check_cards_and_routes(model)
    for layout in both_layouts(model):
        shelved = [card for card in layout["places"] if card["kind"] in ("resource", "level")]
        flow_end = max(card["y"] + card["height"] for card in layout["places"] if card not in shelved)
        for card in shelved:
            assert flow_end < card["y"] < layout["height"] - card["height"]
            assert 0 < card["x"] < layout["width"] - card["width"]
        for card in layout["places"]:
            seated = [(x + across, y + down) for x, y in card["seats"] for across, down in card["seat_spots"]]
            for x, y in [*card["queue"], *card["gathering"], *seated]:
                assert is_inside(card["x"] + x, card["y"] + y, card)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        (
            "emergency",
            {"door elsewhere": "if…", "door assess": "else", "assess xray": "copy", "review home": ""},
        ),
        ("workshop", {"mill oven": "plain", "mill pack": "rush", "oven pack": ""}),
    ],
)
def test_a_routes_label_says_who_takes_it(name, labels):
    for layout in both_layouts(model_from(MODELS[name])):
        assert {
            f"{edge['from']} {edge['to']}": edge["label"] for edge in layout["edges"]
        }.items() >= labels.items()
