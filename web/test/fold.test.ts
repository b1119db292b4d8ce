import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import fc from "fast-check";
import published from "../../tests/vectors/factory.json" with { type: "json" };
import { columnsOf } from "../log/columns.ts";
import { Fold } from "../log/fold.ts";
import { Log } from "../log/log.ts";
import { factoryLog } from "./factory.ts";
import { plainState, stateOf } from "./plain-fold.ts";

const log = new Log(columnsOf(factoryLog(42)));
const place = (name) => log.model.places.findIndex((it) => it.name === name);

test("the whole fold ends at the published figures", async () => {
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
    assert.deepEqual(stateOf(wandering), plainState(log, counts.at(-1)));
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
  const text = new TextDecoder().decode(factoryLog(1)).replace("deploy", "vanish");
  assert.throws(() => columnsOf(new TextEncoder().encode(text)), /unknown type "vanish"/);
});
