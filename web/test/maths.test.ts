import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { exp, ln } from "../engines/maths.ts";

const close = (ours, theirs) => Math.abs(ours - theirs) <= 2 * Number.EPSILON * Math.abs(theirs);

test("ln and exp agree with the platform's to the last bits", () => {
  const draws = fc.integer({ min: 1, max: 2 ** 32 }).map((n) => n / 2 ** 32);
  const wide = fc.double({ min: 1e-200, max: 1e200, noNaN: true });
  const options = { seed: 1, numRuns: 5000 };
  fc.assert(
    fc.property(fc.oneof(draws, wide), (x) => close(ln(x), Math.log(x))),
    options,
  );
  fc.assert(
    fc.property(draws, (u) => close(exp(200 * u - 100), Math.exp(200 * u - 100))),
    options,
  );
  assert.deepEqual([ln(0), ln(1), exp(-Infinity), exp(0)], [-Infinity, 0, 0, 1]);
});
