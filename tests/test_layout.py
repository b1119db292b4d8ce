"""The kernel's layouts of random models."""

from collections import Counter
from itertools import combinations, pairwise

import pytest
from hypothesis import given

import simreel as api
from bench.pictures import moves_of
from simreel import _kernel
from simreel.log.fold import censuses
from simreel.model import load_model
from simreel.site.scenery import Scenery
from tests import picture_models
from tests.helpers import DESK, ROOT, model_from
from tests.process_models import MODELS
from tests.random_models import models
from tests.small_models import fixed, source, station
from tests.small_models import model as small_model


def layouts_of(model, log=None):
    runs = [_kernel.activity(log.text)] if log else []
    return Scenery(model, lambda path, _: path.name).layouts(model.spec().header(), runs)


def each_layout(model):
    return [
        layout for name, layout in layouts_of(model).items() if layout and name in ("wide", "medium", "tall")
    ]


def points_along(corners):
    for (x, y), (next_x, next_y) in pairwise(corners):
        yield from ((x + (next_x - x) * step / 20, y + (next_y - y) * step / 20) for step in range(21))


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
    for layout in each_layout(model):
        cards = layout["places"]
        assert sorted(card["name"] for card in cards) == sorted(model.labels)
        assert all(are_apart(first, second) for first, second in combinations(cards, 2))
        for edge in layout["edges"]:
            for x, y in points_along(edge["points"]):
                assert 0 <= x <= layout["width"] and 0 <= y <= layout["height"]
                assert not any(is_inside(x, y, card) for card in cards)


@given(models(refused=()))
def test_each_card_and_route_has_its_shapes_and_each_spot_is_on_its_card(model):
    for layout in each_layout(model):
        cards, shapes = layout["places"], layout["shapes"]
        groups = [shape for shape in shapes if "place" in shape]
        assert [(group["place"], group["attributes"]["data-place"]) for group in groups] == [
            (index, card["name"]) for index, card in enumerate(cards)
        ]
        for index, edge in enumerate(layout["edges"]):
            way, label = (shape for shape in shapes if shape.get("edge") == index)
            assert (way["children"][1]["attributes"]["d"], label.get("text", "")) == (
                edge["path"],
                edge["label"],
            )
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
    for layout in each_layout(model):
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
    for layout in each_layout(model_from(MODELS[name])):
        assert {
            f"{edge['from']} {edge['to']}": edge["label"] for edge in layout["edges"]
        }.items() >= labels.items()


def test_a_route_bears_the_name_of_the_source_whose_items_take_it():
    busy_day = load_model(ROOT / "site_src" / "models" / "busy_day.toml")
    labels = {
        edge["to"]: edge["label"]
        for edge in layouts_of(busy_day)["wide"]["edges"]
        if edge["from"] == "operator"
    }
    assert labels == {"nurse": "35–100%", "advised": "Routine calls 65%", "gone": "if full, gives up"}


@pytest.mark.parametrize("name", MODELS)
def test_the_kernel_counts_the_moves_and_the_queues_that_a_fold_does(name):
    log = api.run(model_from(MODELS[name]))
    activity, names = _kernel.activity(log.text), [place.name for place in log.catalog.places]
    counted = Counter({(names[each["from"]], names[each["to"]]): each["count"] for each in activity["moves"]})
    expected = moves_of(log)
    assert expected and all(counted[ends] >= count for ends, count in expected.items())
    for exit_name, left in log.stats.exits.items():
        assert sum(count for (_, to), count in counted.items() if to == exit_name) == left.count
    states = list(censuses(log, sorted({event["t"] for event in log.events})))
    assert activity["longest_queues"] == [max(state["queue", place] for state in states) for place in names]


def test_the_busiest_path_is_straight_and_its_routes_are_the_heaviest():
    stations = {
        "rare": ("Rare", 1, '"last"'),
        "last": ("Last", 1, '"shipped"'),
        "usual": ("Usual", 1, '"last"'),
        "first": ("First", 1, picture_models.shares(rare=0.1, usual=None)),
    }
    model = model_from(picture_models.process(stations, {"orders": '"first"'}))
    layout = layouts_of(model, api.run(model))["wide"]
    edges = {(edge["from"], edge["to"]): edge for edge in layout["edges"]}
    for ends in pairwise(["orders", "first", "usual", "last", "shipped"]):
        (x, y), (next_x, next_y) = edges[ends]["points"]
        assert x < next_x and y == next_y
    widths = {
        (shape["attributes"]["data-from"], shape["attributes"]["data-to"]): float(
            shape["children"][1]["attributes"]["stroke-width"]
        )
        for shape in layout["shapes"]
        if "data-from" in shape["attributes"]
    }
    assert widths["orders", "first"] > widths["first", "usual"] > 2.5 * widths["first", "rare"]


@pytest.mark.parametrize(
    "text",
    [picture_models.CLAIMS, picture_models.chain(15), picture_models.fan(15), picture_models.tangle(15)],
    ids=["claims", "chain", "fan", "tangle"],
)
def test_fifteen_stations_fit_each_screen_whole(text):
    model = model_from(text)
    check_cards_and_routes(model)
    layouts = layouts_of(model, api.run(model))
    for name, width, height in (("wide", 1200, 630), ("tall", 374, 690)):
        assert layouts[name]["width"] <= width and layouts[name]["height"] <= height
        assert not layouts[name]["is_overview"]


def test_a_hundred_stations_are_an_overview_with_no_route_through_a_card():
    model = model_from(picture_models.tangle(100))
    check_cards_and_routes(model)
    assert all(layout["is_overview"] for layout in each_layout(model))


def test_places_that_an_author_puts_on_one_spot_are_moved_apart():
    check_cards_and_routes(
        model_from(picture_models.CLAIMS.replace("servers = 2", "servers = 2\nposition = [3, 3]"))
    )


def test_only_a_queue_that_is_clearly_the_longest_is_marked():
    def marks(text):
        model = model_from(text)
        return [
            mark["text"] for mark in layouts_of(model, api.run(model))["legend"] if mark["kind"] == "worst"
        ]

    assert marks(picture_models.chain(5, slow=3)) == ["Longest queue: Step number 3"]
    assert marks(picture_models.chain(5)) == []


def test_another_run_is_arranged_as_the_first_was_and_a_foreign_arrangement_is_ignored():
    model = model_from(picture_models.CLAIMS)
    first = layouts_of(model, api.run(model, seed=1))
    scenery, other_run = Scenery(model, None), [_kernel.activity(api.run(model, seed=2).text)]
    second = scenery.layouts(model.spec().header(), other_run, first["arrangements"])
    for name in ("wide", "tall"):
        corners = ([(card["x"], card["y"]) for card in each[name]["places"]] for each in (first, second))
        assert next(corners) == next(corners)
    assert first["wide"]["edges"] != second["wide"]["edges"]
    chain = model_from(picture_models.chain(3))
    assert (
        Scenery(chain, None).layouts(chain.spec().header(), [], first["arrangements"])["wide"]
        == layouts_of(chain)["wide"]
    )


@pytest.mark.parametrize(("sources", "is_labelled"), [(1, True), (2, False)])
def test_no_route_is_labelled_past_600(sources, is_labelled):
    """Each of 20 stations has 29 routes, and the sources have 20 or 21 between them."""
    ends = [f"end{n}" for n in range(29)]
    routes = [{"to": end, "p": 1 / 29, "label": "x"} for end in ends]
    steps = [station(f"s{n}", fixed(1), routes) for n in range(20)]
    doors = [
        source([{"to": f"s{n}", "p": 0.05} for n in range(20)], initial=1),
        source("s0", "side", initial=1),
    ]
    wide = layouts_of(small_model(doors[:sources], *steps, exit=[{"name": end} for end in ends]))["wide"]
    assert len(wide["edges"]) == 599 + sources
    labels = [shape["attributes"]["class"] for shape in wide["shapes"] if shape.get("text") == "x"]
    assert len(labels) == 580 and ("share" in labels) == is_labelled


def test_a_log_with_no_place_is_refused(read):
    header = read("case,task,time\n1,a,5\n").header
    header["model"] |= {"events": {}, "routes": [], "source": [], "station": [], "exit": []}
    with pytest.raises(_kernel.KernelError, match="no place to be drawn"):
        Scenery(model_from(DESK), lambda path, _: path.name).layouts(header, [])
