"""Small models in the process language that, between them, log every effect that a view must show."""

EMERGENCY = """\
horizon = 2880
stop = "empty"
params = { nurses = 3 }
resource = [{ name = "nurse", units = "nurses", preempt = "resume" }, { name = "bed", units = 10 }]
exit = [{ name = "home" }, { name = "elsewhere", lost = true }]

[[source]]
name = "door"
every = { exponential = 9 }
until = 600
classes = { trauma = 0.25, minor = 0.75 }
next = [{ to = "elsewhere", when = "queue('assess') > 5 and item.minor" }, { to = "assess" }]

[[station]]
name = "assess"
seize = "bed"
needs = "nurse"
service = { gamma = [15, 5] }
by_class.trauma = { service = { gamma = [40, 10] }, priority = -1 }
next = { fork = ["bloods", "xray"] }

[[station]]
name = "bloods"
servers = "unlimited"
service = { lognormal = [45, 15] }
next = "review"

[[station]]
name = "xray"
servers = 1
order = "-now"
service = { uniform = [5, 18] }
next = "review"

[[station]]
name = "review"
join = "all"
needs = "nurse"
service = { exponential = 10 }
release = "bed"
next = "home"
"""
WORKSHOP = """\
horizon = 600
variables = { stock = 6 }
exit = [{ name = "shipped" }]

[[source]]
name = "orders"
every = { exponential = 4 }
classes = { rush = 0.3, plain = 0.7 }
next = "mill"

[[resource]]
name = "fitter"
units = { shifts = [[0, 2], [200, 1], [400, 2]] }
off_shift = "pause"

[[resource]]
name = "crane"
units = 5
failures = { up = { exponential = 150 }, down = { fixed = 25 } }

[[station]]
name = "mill"
servers = 3
service = { uniform = [3, 8] }
failures = { up = { exponential = 60 }, down = { fixed = 15 }, needs = "fitter" }
on_end = { stock = "stock - 1" }
by_class.rush = { next = "pack" }
next = "oven"

[[station]]
name = "oven"
servers = 2
needs = "crane"
batch = { size = 4, max_wait = 25 }
service = { fixed = 24 }
next = "pack"

[[station]]
name = "pack"
servers = 2
queue_limit = 2
needs = [{ resource = "crane", units = 2 }, "fitter"]
service = { uniform = [1, 3] }
on_end = { stock = "stock + 1" }
next = "shipped"
"""
RACE = """\
horizon = 200
resource = [{ name = "link", units = 7 }]
source = [{ name = "requests", every = { exponential = 2 }, next = { fork = ["near", "far", "audit"] } }]
exit = [{ name = "done" }, { name = "filed" }, { name = "dropped", lost = true }]
station = [
  { name = "near", servers = 2, needs = "link", service = { exponential = 3 }, next = "reply" },
  { name = "far", needs = { resource = "link", units = 2 }, service = { exponential = 3 }, next = "reply" },
  { name = "audit", servers = 1, service = { exponential = 1 }, next = { fork = ["filed", "dropped"] } },
  { name = "reply", join = "first", servers = 1, service = { fixed = 1 }, next = "done" },
]
"""
MODELS = {"emergency": EMERGENCY, "workshop": WORKSHOP, "race": RACE}


def _outage(pool: str, start: float, end: float) -> list[dict[str, object]]:
    return [
        {"at": start, "action": "crash", "args": [pool]},
        {"at": end, "action": "restore", "args": [pool]},
    ]


ACTIONS = {
    "emergency": [*_outage("nurse", 100, 120), *_outage("bed", 300, 330)],
    "workshop": [*_outage("crane", 100, 130), *_outage("oven", 300, 330), *_outage("mill", 450, 460)],
    "race": [*_outage("link", 50, 60), {"at": 100, "action": "set_servers", "args": ["link", 3]}],
}
"""For each model, actions that take units from those who hold them."""
