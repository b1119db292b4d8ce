import re
from itertools import combinations

from hypothesis import given

from simreel.site.context import layouts
from tests.random_models import models


def points(path):
    numbers = [float(it) for it in re.findall(r"-?[\d.]+", path)]
    stops = list(zip(numbers[::2], numbers[1::2], strict=True))
    for start in range(0, len(stops) - 1, 3):
        for u in (step / 10 for step in range(11)):
            weights = ((1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u * u * (1 - u), u**3)
            yield [sum(w * stops[start + i][axis] for i, w in enumerate(weights)) for axis in (0, 1)]


def inside(x, y, card):
    return (
        card["x"] + 2 < x < card["x"] + card["width"] - 2
        and card["y"] + 2 < y < card["y"] + card["height"] - 2
    )


@given(models(refused=()))
def test_cards_keep_apart_and_routes_keep_clear_of_them(model):
    for layout in layouts(model.spec().header(), model.labels).values():
        cards = layout["places"]
        assert [card["name"] for card in cards] == list(model.labels)
        for a, b in combinations(cards, 2):
            sides = (("x", "width"), ("y", "height"))
            assert any(a[at] + a[size] < b[at] or b[at] + b[size] < a[at] for at, size in sides)
        for x, y in (point for edge in layout["edges"] for point in points(edge["path"])):
            assert 0 <= x <= layout["width"] and 0 <= y <= layout["height"]
            assert not any(inside(x, y, card) for card in cards)
