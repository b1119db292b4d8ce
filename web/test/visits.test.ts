import assert from "node:assert/strict";
import { test } from "node:test";
import vectors from "../../tests/vectors/visits.json" with { type: "json" };
import { Fold } from "../log/fold.ts";
import { stateOf } from "./fold-state.ts";
import { replayable } from "./kernel.ts";
import { plainState } from "./plain-fold.ts";

for (const { name, events: steps } of vectors.cases) {
  const events = steps.map(({ type }) => ({ id: 1, t: 0, type }));
  const log = replayable({ header: vectors.header, events });

  test(`each event follows the one that the vectors name: ${name}`, () => {
    const follows = events.map((_, index) => {
      const ended = log.columns.ends.indexOf(index);
      return ended < 0 ? null : ended;
    });
    assert.deepEqual(
      follows,
      steps.map((step) => step.follows),
    );
  });

  test(`the fold is the plain one after every event: ${name}`, () => {
    const fold = new Fold(log);
    for (let count = 0; count <= events.length; count++) {
      fold.seek(count);
      assert.deepEqual(stateOf(fold), plainState(events, log.catalog, count), `after ${count} events`);
    }
  });
}
