import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import published from "../../tests/vectors/factory.json" with { type: "json" };
import { Fold } from "../log/fold.ts";
import { sha256 } from "../log/hash.ts";
import { Log } from "../log/log.ts";
import { factoryLog } from "./factory.ts";

const log = new Log(factoryLog(42));
const place = (name) => log.model.places.findIndex((it) => it.name === name);
const state = (fold) =>
  log.model.places.map((_, at) => [fold.at(at).total, [...fold.at(at).queue], [...fold.at(at).serving]]);

test("the whole fold ends at the published figures", async () => {
  const vector = published.find(({ engine, seed }) => engine === "ts" && seed === 42);
  const fold = new Fold(log);
  fold.seek(log.length);
  assert.equal(await sha256(factoryLog(42)), vector.sha256);
  assert.equal(fold.at(place("review")).queue.size, vector.review_queue_at_end);
  assert.equal((fold.at(place("deployed")).total / 14).toFixed(2), String(vector.deploys_per_day));
});

test("any seeks end in the state of going straight there", () => {
  const seeks = fc.array(fc.nat(log.length), { minLength: 1 });
  const property = fc.property(seeks, (counts) => {
    const [wandering, straight] = [new Fold(log), new Fold(log)];
    for (const count of counts) wandering.seek(count);
    straight.seek(counts.at(-1));
    assert.deepEqual(state(wandering), state(straight));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("no two items share a seat, and none sits beyond the servers", () => {
  const fold = new Fold(log);
  for (let count = 0; count <= log.length; count++) {
    fold.seek(count);
    const seats = [...fold.at(place("code")).serving.values()];
    assert.equal(new Set(seats).size, seats.length);
    assert.ok(seats.every((seat) => seat < 3));
  }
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
  assert.throws(() => new Log(new TextEncoder().encode(text)), /unknown type "vanish"/);
});
