import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { actionsText, parseActions } from "../log/actions.ts";
import { Fold } from "../log/fold.ts";
import { parseLog } from "../log/written-log.ts";
import { ActionHistory } from "../timeline/action-history.ts";
import { withRecordedActions } from "../timeline/action-recorder.ts";
import { Clock } from "../timeline/clock.ts";
import { params } from "./factory.ts";
import { stateOf } from "./fold-state.ts";
import { kernel, replayable } from "./kernel.ts";

const HORIZON = 1000;
const header = { engine: "rust-wasm-0.1.0", schema: 1, seed: 3, params: { ...params, horizonMin: HORIZON } };

function logOf(actions) {
  const bytes = kernel.record({ ...header, actions }, 1e6);
  kernel.measure(bytes);
  return replayable(parseLog(bytes));
}

/** Returns a lab without a page: a clock on a wall that the test moves, a history and the recorder. */
function newLab() {
  const lab = { wall: 0, fold: new Fold(logOf([])), pending: undefined };
  lab.clock = new Clock(HORIZON, () => lab.wall);
  lab.frame = () => lab.fold.seekTime(lab.clock.now());
  lab.history = new ActionHistory(
    [],
    async (actions) => logOf(actions),
    (log) => (lab.fold = new Fold(log)),
  );
  lab.simulation = withRecordedActions({ now: () => lab.clock.nextTick() }, (action) => {
    lab.pending = lab.history.add(action);
  });
  return lab;
}

const anyAction = fc.oneof(
  fc.tuple(fc.constantFrom("crash", "crash", "restore"), fc.constantFrom("code", "review")),
  fc.tuple(fc.constant("set_servers"), fc.constantFrom("code", "review"), fc.nat(4)),
  fc.tuple(fc.constant("publish"), fc.constant("requests"), fc.integer({ min: 1, max: 9 })),
  fc.tuple(fc.constant("set_param"), fc.constant("failP"), fc.constantFrom(0, 0.6)),
  fc.constantFrom(["unbind", "ci", "review", "deployed"], ["bind", "ci", "review"]),
);

test("any seeks, actions and undoing end in the state of playing straight through", async () => {
  const moves = fc.array(
    fc.oneof(
      fc.double({ min: 0, max: 999, noNaN: true }),
      fc.nat(999),
      anyAction,
      anyAction,
      fc.constant("undo"),
    ),
    { size: "medium" },
  );
  const property = fc.asyncProperty(moves, async (moves) => {
    const lab = newLab();
    for (const move of moves) {
      const [t, before] = [lab.clock.now(), lab.fold.log];
      if (typeof move === "number") lab.clock.seek(move);
      else if (move === "undo") await lab.history.undo();
      else {
        lab.simulation[move[0]](...move.slice(1));
        await lab.pending;
        for (let index = 0; before.time(index) < t; index++) {
          assert.equal(lab.fold.log.time(index), before.time(index));
        }
        assert.ok(lab.history.actions.every(({ at }) => at <= lab.clock.nextTick()));
      }
      lab.frame();
      const [made, ...rest] = stateOf(lab.fold);
      const present = rest.flatMap(({ queue, seated }) =>
        [...queue, ...seated.map(({ who }) => who)].map(String),
      );
      assert.equal(new Set(present).size, present.length, "no item is in two places");
      assert.equal(present.length + rest.at(-1).total, made.total, "no item is lost");
    }
    const straight = new Fold(logOf(parseActions(actionsText(lab.history.actions))));
    while (straight.log.time(straight.count) <= lab.clock.now()) straight.seek(straight.count + 1);
    assert.deepEqual(stateOf(lab.fold), stateOf(straight));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("the frame rate changes neither the actions' times nor the state", async () => {
  const presses = fc.array(fc.tuple(fc.double({ min: 1, max: 900, noNaN: true }), anyAction), {
    maxLength: 8,
  });
  const property = fc.asyncProperty(presses, fc.integer({ min: 1, max: 400 }), async (presses, period) => {
    const play = async (frame) => {
      const lab = newLab();
      lab.clock.setSpeed(97);
      lab.clock.play();
      for (const [wait, [name, ...args]] of presses) {
        const until = lab.wall + wait;
        for (; lab.wall < until; lab.wall += frame) lab.frame();
        lab.wall = until;
        lab.simulation[name](...args);
        await lab.pending;
      }
      lab.frame();
      return [lab.history.actions, stateOf(lab.fold)];
    };
    assert.deepEqual(await play(period), await play(1000 / 60));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("undo brings back what a branch dropped, and a refused action changes nothing", async () => {
  const { history } = newLab();
  const [late, early] = [500, 100].map((at) => ({ action: "crash", args: ["code"], at }));
  await history.add(late);
  await history.add(early);
  assert.deepEqual(history.actions, [early]);
  await assert.rejects(
    history.add({ ...early, args: ["ci"] }),
    ({ problem }) => problem.kind === "unknown_name" && problem.value === "ci",
  );
  await history.replace([{ ...early }]);
  await history.undo();
  assert.deepEqual(history.actions, [late]);
});

test("the recorder passes through all that is not an action", () => {
  const records = [];
  const target = {
    t: 7,
    now() {
      return this.t;
    },
  };
  const simulation = withRecordedActions(target, (action) => records.push(action));
  const { now } = simulation;
  assert.deepEqual([now(), simulation.t, records], [7, 7, []]);
  simulation.publish("door", 2);
  assert.deepEqual(records, [{ action: "publish", args: ["door", 2], at: 7 }]);
});
