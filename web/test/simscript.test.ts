import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { run } from "../../simreel/assets/engine-simscript.js";
import { kernel } from "./kernel.ts";

/** Returns the start of the hash of a run in which arrivals and departures tie. */
async function hashWithPriorities(first, second) {
  const model = {
    time_unit: "min",
    horizon: 20,
    source: [
      { name: "door", every: { fixed: 2 }, priority: first, next: [{ to: "desk", event: "arrive" }] },
      { name: "phone", every: { fixed: 3 }, priority: second, next: [{ to: "desk", event: "ring" }] },
    ],
    station: [{ name: "desk", servers: 2, service: { fixed: 2 }, next: [{ to: "done", event: "leave" }] }],
    exit: [{ name: "done" }],
  };
  const header = { engine: "simscript", schema: 1, seed: 5, params: {}, model };
  const hash = createHash("sha256");
  await run(header, (piece) => hash.update(piece), 1e6, kernel.program(header));
  return hash.digest("hex").slice(0, 16);
}

test("SimScript orders tied events by the priorities as written, as its released logs do", async () => {
  assert.equal(await hashWithPriorities(0, 1), "d88b9ea1321cea03");
  assert.equal(await hashWithPriorities(-1, 0), "b59da6c35b049deb");
});
