import assert from "node:assert/strict";
import { test } from "node:test";
import { prepareFile } from "../figures/replay/replayable.ts";
import { actionsText, parseActions } from "../log/actions.ts";
import { ActionHistory } from "../timeline/action-history.ts";

const crash = { at: 1, action: "crash", args: ["desk"] };

test("a lab takes 200 actions, and refuses the next", async () => {
  const history = new ActionHistory(
    Array(199).fill(crash),
    async () => {},
    () => {},
  );
  await history.add(crash);
  await assert.rejects(history.add(crash), /up to 200 actions/);
  assert.equal(history.actions.length, 200);
});

test("an address has at most 20,000 characters of actions", () => {
  const ofLength = (length) => actionsText([{ ...crash, args: ["d".repeat(length - "1 crash ".length)] }]);
  assert.equal(parseActions(ofLength(20_000)).length, 1);
  assert.throws(() => parseActions(ofLength(20_001)), /over 20000 characters/);
});

test("a file of over 250 MB is refused before it is read", async () => {
  await assert.rejects(prepareFile({ name: "log.json", size: 250e6 + 1 }), /up to 250 MB/);
});
