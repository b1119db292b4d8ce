import assert from "node:assert/strict";
import { test } from "node:test";
import vectors from "../../tests/vectors/numbers.json" with { type: "json" };
import { jsonText, timeText } from "../log/canonical.ts";

test("times are written as the vectors say", () => {
  for (const [number, text] of vectors.times) assert.equal(timeText(Number(number)), text);
});

test("header numbers are written as the vectors say", () => {
  for (const [number, text] of vectors.header_numbers) assert.equal(jsonText(Number(number)), text);
});

test("keys are sorted at every level", () => {
  assert.equal(jsonText({ b: [{ z: 1, Z: 2 }], a: "é" }), '{"a":"é","b":[{"Z":2,"z":1}]}');
});
