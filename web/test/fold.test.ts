import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import fc from "fast-check";
import published from "../../tests/vectors/factory.json" with { type: "json" };
import { Fold } from "../log/fold.ts";
import { parseLog } from "../log/written-log.ts";
import { factoryLog } from "./factory.ts";
import { stateOf } from "./fold-state.ts";
import { replayable } from "./kernel.ts";
import { plainState } from "./plain-fold.ts";

const written = parseLog(factoryLog(42));
const log = replayable(written);
const place = (name) => log.catalog.places.findIndex((candidate) => candidate.name === name);

test("the whole fold ends at the published figures", () => {
  const vector = published.find(({ engine, seed }) => engine === "ts" && seed === 42);
  const fold = new Fold(log);
  assert.equal(fold.inSystem, 0);
  fold.seek(log.length);
  assert.equal(createHash("sha256").update(factoryLog(42)).digest("hex"), vector.sha256);
  assert.equal(fold.at(place("review")).waiting, vector.review_queue_at_end);
  assert.equal((fold.at(place("deployed")).total / 14).toFixed(2), String(vector.deploys_per_day));
});

test("any seeks end in the state of going straight there", () => {
  const seeks = fc.array(fc.nat(log.length), { minLength: 1 });
  const property = fc.property(seeks, (counts) => {
    const wandering = new Fold(log);
    for (const count of counts) wandering.seek(count);
    assert.deepEqual(stateOf(wandering), plainState(written.events, log.catalog, counts.at(-1)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("items move only along the model's routes", () => {
  const moves = new Set();
  for (let index = 0; index < log.length; index++) {
    const { from, place } = log.event(index);
    if (from !== undefined) moves.add(`${log.place(from).name}>${log.place(place).name}`);
  }
  assert.deepEqual([...moves].sort(), [
    "ci>code",
    "ci>review",
    "code>ci",
    "requests>code",
    "review>deployed",
  ]);
});

test("a log with an unknown event is refused", () => {
  const events = written.events.with(2, { ...written.events[2], type: "vanish" });
  assert.throws(
    () => replayable({ ...written, events }),
    ({ problem }) => {
      assert.deepEqual(
        [problem.kind, problem.within, problem.value],
        ["unknown_name", ["event 3"], "vanish"],
      );
      return true;
    },
  );
});
