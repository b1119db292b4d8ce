import json

from tests.pinned import PINS, jobs

pins = json.loads(PINS.read_bytes()) if PINS.exists() else {}
added = {name: job() for name, job in jobs().items() if name not in pins}
lines = (f"{json.dumps(name)}: {json.dumps(pin)}" for name, pin in sorted((pins | added).items()))
PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n", newline="\n")
print(f"Added {len(added)} pins")
