import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { serve, WorkerClient } from "../engines/worker-calls.ts";
import { KernelError, problemOf } from "../errors.ts";
import { factoryLog, params } from "./factory.ts";
import { kernel } from "./kernel.ts";

const header = { engine: "ts-kernel", schema: 1, seed: 1, params };
const badAction = { ...header, actions: [{ action: "crash", args: ["nowhere"], at: 0 }] };

/** Returns the check, for `assert.throws`, that an error has a problem with these fields. */
function problem(expected) {
  return (error) => {
    assert.ok(error instanceof KernelError);
    const { kind, within, value } = error.problem;
    assert.deepEqual({ kind, within, value }, expected);
    return true;
  };
}

test("the TypeScript kernel's limit is the same problem as the wasm kernel's", () => {
  const limit = problem({ kind: "limit", within: [], value: "100" });
  assert.throws(() => factoryLog(1, 100), limit);
  assert.throws(() => kernel.record({ ...header, engine: "rust-wasm-0.1.0" }, 100), limit);
});

test("a problem crosses from a worker with its kind, place and value", async () => {
  const worker = { postMessage: (data) => self.onmessage({ data: structuredClone(data) }) };
  globalThis.self = { postMessage: (data) => worker.onmessage({ data: structuredClone(data) }) };
  serve({ program: kernel.program });
  await assert.rejects(
    new WorkerClient(() => worker).call("program", badAction),
    problem({ kind: "unknown_name", within: ["header", "action 1"], value: "nowhere" }),
  );
});

test("any other error is a problem of the kind `failed`", () => {
  assert.deepEqual(problemOf(new TypeError("no")), {
    kind: "failed",
    within: [],
    message: "no",
    value: null,
  });
});

for (const engine of ["ts", "simscript"]) {
  test(`the Node runner prints the problem of ${engine} as JSON`, () => {
    const runner = fileURLToPath(new URL("../../simreel/assets/node-runner.js", import.meta.url));
    const input = JSON.stringify({ header, program: kernel.program(header), seeds: [1], maxEvents: 100 });
    const { status, stderr } = spawnSync(process.execPath, [runner, engine], { input, encoding: "utf8" });
    const { kind, within, value } = JSON.parse(stderr);
    assert.deepEqual([status, kind, within, value], [1, "limit", [], "100"]);
  });
}
