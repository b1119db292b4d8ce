/**
 * Runs one engine's script for the build: `node node-runner.js ENGINE < job.json`.
 *
 * For each seed it prints the log on one line, and on the next the seconds that the run took. If a run fails,
 * it prints the problem on stderr as one JSON object, and exits with status 1.
 */

import { readFileSync, writeSync } from "node:fs";
import { problemOf } from "../errors.ts";
import type { Program } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";
import type { EngineScript } from "./engine.ts";

interface Job {
  header: Header;
  program: Program;
  seeds: number[];
  maxEvents: number;
}

const STDIN = 0;
const STDOUT = 1;

let msSpentPrinting = 0;

/** It blocks, so that a long log does not pile up in memory. */
function print(bytes: Uint8Array): void {
  const start = performance.now();
  let written = 0;
  while (written < bytes.length) written += writeSync(STDOUT, bytes, written);
  msSpentPrinting += performance.now() - start;
}

/** Returns the time on a clock that stands still while `print` waits. */
function secondsWorked(): number {
  return (performance.now() - msSpentPrinting) / 1000;
}

function importEngine(name: string): Promise<EngineScript> {
  return import(new URL(`engine-${name}.js`, import.meta.url).href);
}

try {
  const { header, program, seeds, maxEvents }: Job = JSON.parse(readFileSync(STDIN, "utf8"));
  const engine = await importEngine(process.argv[2] ?? "");
  await engine.init?.(readFileSync(new URL("kernel.wasm", import.meta.url)));
  for (const seed of seeds) {
    const start = secondsWorked();
    await engine.run({ ...header, seed }, print, maxEvents, program);
    print(Buffer.from(`\n${secondsWorked() - start}\n`));
  }
} catch (error) {
  console.error(JSON.stringify(problemOf(error)));
  process.exitCode = 1;
}
