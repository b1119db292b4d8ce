"""Processes of a real size, for tests of the picture."""

import random
from datetime import datetime, timedelta


def process(stations, sources=None, exits=("shipped",), gap=4, horizon=600, top=""):
    """Return a model file. `stations` has each one's label, mean time and `next`, by its name."""
    text = f"horizon = {horizon}\n{top}\n"
    for name, routes in (sources or {"orders": f'"{next(iter(stations))}"'}).items():
        text += f'[[source]]\nname = "{name}"\nevery = {{ exponential = {gap} }}\nnext = {routes}\n'
    for name, (label, mean, routes) in stations.items():
        text += f'[[station]]\nname = "{name}"\nlabel = "{label}"\nservers = 2\n'
        text += f"service = {{ exponential = {mean} }}\nnext = {routes}\n"
    return text + "".join(f'[[exit]]\nname = "{name}"\n' for name in exits)


def shares(**by_place):
    """Return routes. The last takes what the others leave."""
    *first, last = by_place
    routes = [*(f'{{ to = "{name}", p = {by_place[name]} }}' for name in first), f'{{ to = "{last}" }}']
    return f"[{', '.join(routes)}]"


def chain(length, slow=None):
    names = [*(f"s{number}" for number in range(length)), "shipped"]
    stations = {
        name: (f"Step number {number}", 14 if number == slow else 2, f'"{names[number + 1]}"')
        for number, name in enumerate(names[:-1])
    }
    return process(stations)


def fan(width):
    names = [f"s{number}" for number in range(width)]
    stations = {name: (f"Service desk {name}", 20, '"shipped"') for name in names}
    return process(stations, {"orders": f"{{ shortest = {names} }}"})


def tangle(size):
    """Return a long flow whose items now and then skip ahead or go back."""
    luck = random.Random(1)
    stations = {}
    for number in range(size):
        routes = {f"s{min(size - 1, number + luck.randint(2, 8))}": 0.25} if number < size - 2 else {}
        routes |= {f"s{number - luck.randint(1, 4)}": 0.01} if number > 4 and number % 3 == 0 else {}
        onward = f"s{number + 1}" if number < size - 1 else "shipped"
        stations[f"s{number}"] = (f"Operation {number}", 1, shares(**routes, **{onward: None}))
    return process(stations)


# The stations are not in the order of the flow, and their labels are as long as people write them.
CLAIMS = process(
    {
        "senior": (
            "Senior underwriter's review of disputed claims",
            9,
            shares(desk=0.1, refusal=0.3, offer=None),
        ),
        "pay": ("Payment run", 2, '"settled"'),
        "post": ("Post room: opening, stamping and scanning", 3, '"index"'),
        "index": ("Indexing and policy look-up", 3, shares(chase=0.15, sort=None)),
        "chase": ("Chase the claimant for missing papers", 6, shares(withdrawn=0.2, index=None)),
        "call": ("Telephone notification of loss", 5, '"sort"'),
        "sort": ("Triage by value and complexity", 2, shares(fraud=0.1, visit=0.25, quick=0.3, desk=None)),
        "quick": ("Fast track (under the excess limit)", 4, '"pay"'),
        "desk": ("Desk assessment", 22, shares(senior=0.3, offer=None)),
        "visit": ("Loss adjuster's visit and written report", 12, '"senior"'),
        "fraud": ("Counter-fraud screening", 10, shares(refusal=0.3, desk=None)),
        "offer": ("Settlement offer", 3, shares(senior=0.05, pay=None)),
        "refusal": ("Refusal letter", 3, '"refused"'),
    },
    {"letters": '"post"', "calls": '"call"', "web_forms": '"index"'},
    ("settled", "refused", "withdrawn"),
    gap=10,
    horizon=2400,
)


def permits(cases=60):
    """Return a table with dates, in which three checks go on at once and some cases go round again."""
    luck = random.Random(2)
    rows = ["case,activity,start,end"]
    for number in range(cases):
        now = datetime(2026, 3, 2, 8, 30) + timedelta(minutes=50 * number)
        stages = [
            ["Register the application"],
            *([["Ask for corrections"], ["Register the application"]] * (number % 7 == 3)),
        ]
        stages += [["Fire safety check", "Heritage check", "Drainage check"], ["Write the report"]]
        stages += [["Committee hearing"], ["Issue the permit"]] if number % 3 else [["Send the refusal"]]
        for activities in stages:
            starts = [now + timedelta(minutes=luck.randint(1, 9)) for _ in activities]
            ends = [start + timedelta(minutes=luck.randint(15, 40)) for start in starts]
            rows += [
                f"BP-{700 + number},{','.join(map(str, row))}"
                for row in zip(activities, starts, ends, strict=True)
            ]
            now = max(ends)
    return "\n".join(rows) + "\n"


FLOOR_PLAN = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 500">
<rect width="1000" height="500" fill="#0c0"/></svg>"""
CLINIC = """\
title = "Eye clinic"
horizon = 600
start = "06:30"

[words]
item = ["patient", "patients"]

[view]
background = "plan.svg"
item_icon = "user"

[params]
nurses = { value = 1, label = "Nurses on duty", source = "March rota" }
failP = { value = 0.25, label = "Scans repeated", unit = "%" }

[[source]]
name = "door"
position = [100, 100]
every = { exponential = 6 }
classes = { urgent_case = { share = 0.3, label = "Urgent", icon = "🚑" }, routine = 0.7 }
next = [{ to = "scan", when = "item.urgent_case" }, { to = "drops" }]

[[station]]
name = "drops"
label = "Eye drops"
icon = "droplet"
server = ["nurse", "nurses"]
position = [350, 400]
servers = "nurses"
service = { exponential = 14 }
next = "scan"

[[station]]
name = "scan"
icon = "plan.svg"
position = [600, 100]
servers = 3
service = { exponential = 4 }
next = [{ to = "scan", p = "failP", label = "blurred" }, { to = "home" }]

[[exit]]
name = "home"
position = [900, 400]
"""


def plant(lines=3, length=19):
    """Return some long lines side by side, each with a rework loop, that end in one packing hall."""
    stations = {}
    for line in "ABCDEF"[:lines]:
        for number in range(length):
            onward = f"{line}{number + 1}" if number < length - 1 else "test"
            routes = {f"{line}{number - 2}": 0.05} if number == length // 2 else {}
            stations[f"{line}{number}"] = (
                f"Line {line} step {number + 1}",
                3,
                shares(**routes, **{onward: None}),
            )
    stations |= {
        "test": ("Final test", 1, shares(scrap=0.03, pack=None)),
        "pack": ("Packing", 2.6, '"load"'),
        "load": ("Loading", 1, '"shipped"'),
    }
    sources = {f"orders_{line}": f'"{line}0"' for line in "ABCDEF"[:lines]}
    return process(stations, sources, ("shipped", "scrap"))
