import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Clock } from "../timeline/clock.ts";
import { speedsFor } from "../timeline/speeds.ts";

test("the clock stands at the same tick whatever the frames were", () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 999 })), (frames) => {
    let wall = 0;
    const clock = new Clock(20160, () => wall);
    clock.setSpeed(60);
    clock.play();
    for (wall of frames.sort((a, b) => a - b)) assert.equal(clock.now(), clock.snap(clock.now()));
    wall = 1234.5;
    assert.equal(clock.now(), 74.07);
  });
  fc.assert(property, { seed: 1 });
});

test("the clock stops at the end", () => {
  let wall = 0;
  const clock = new Clock(10, () => wall);
  clock.play();
  wall = 60_000;
  assert.equal(clock.now(), 10);
});

test("speeds are in the model's own unit", () => {
  const rates = Object.fromEntries(speedsFor("min", 20160).map(({ label, rate }) => [label, rate]));
  assert.deepEqual([rates["1 min/s"], rates["1 h/s"], rates["1 day/s"]], [1, 60, 1440]);
});
