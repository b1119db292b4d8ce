import assert from "node:assert/strict";
import { test } from "node:test";
import { completions, parseCommand } from "../figures/lab/commands.ts";

const whole = { least: 1, most: 9, isWhole: true };
const commands = [
  { action: "crash", names: ["desk"] },
  { action: "crash", names: ["Desk"] },
  { action: "crash", names: ["door"], label: "Gate" },
  { action: "unbind", names: ["desk", "done"], exit: "bin" },
  { action: "publish", names: ["door"], number: whole },
  { action: "set_param", names: ["failP"], number: { least: 0, most: 1, isWhole: false } },
  {
    action: "set_param",
    names: ["acks"],
    choices: [
      ["1", 1],
      ["all", -1],
    ],
  },
].map((command) => ({ label: "", ...command }));

test("a command is read in any letter case and spacing", () => {
  for (const [line, expected] of [
    ["  CRASH   door ", ["crash", ["door"]]],
    ["crash gate", ["crash", ["door"]]],
    ["crash Desk", ["crash", ["Desk"]]],
    ["unbind desk done", ["unbind", ["desk", "done", "bin"]]],
    ["unbind desk done bin", ["unbind", ["desk", "done", "bin"]]],
    ["set_param failp .5", ["set_param", ["failP", 0.5]]],
    ["set_param acks 1", ["set_param", ["acks", 1]]],
    ["set_param acks ALL", ["set_param", ["acks", -1]]],
  ]) {
    assert.deepEqual(parseCommand(line, commands), expected);
  }
});

test("a mistake is answered with what could be typed", () => {
  for (const [line, message] of [
    ["kill desk", /no command “kill”.*crash, unbind/],
    ["crash dusk", /desk, Desk, door, not “dusk”/],
    ["crash door now", /Write it as: crash door$/],
    ["publish door", /a whole number from 1 to 9/],
    ["publish door 10", /from 1 to 9/],
    ["publish door 1.5", /whole number/],
    ["set_param failP 0,5", /a number from 0 to 1/],
    ["set_param acks 0", /acks 1\|all/],
  ]) {
    assert.throws(() => parseCommand(line, commands), message);
  }
});

test("completion offers the words that can come next in the last command", () => {
  assert.deepEqual(completions("c", commands), ["crash", "clear"]);
  assert.deepEqual(completions("crash desk; set_param ", commands), ["failP", "acks"]);
  assert.deepEqual(completions("set_param acks a", commands), ["all"]);
  assert.deepEqual(completions("publish door ", commands), []);
});
