import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Calendar } from "../engines/calendar.ts";

test("the calendar is a stable sort", () => {
  const property = fc.property(fc.array(fc.nat(5)), (times) => {
    const calendar = new Calendar();
    for (const [index, time] of times.entries()) calendar.schedule(time, index);
    const expected = [...times.keys()].sort((a, b) => times[a] - times[b]);
    assert.deepEqual([...times.map(() => calendar.pull().value), calendar.pull()], [...expected, undefined]);
  });
  fc.assert(property, { seed: 1 });
});
