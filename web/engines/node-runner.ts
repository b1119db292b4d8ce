/**
 * Runs one engine's script for the build: `node node-runner.js ENGINE < job.json`.
 * For each seed it prints the log on one line, and on the next the seconds that the run took.
 */

import { readFileSync, writeSync } from "node:fs";
import type { Header } from "../log/header.ts";
import { type EngineScript, messageOf } from "./engine.ts";

interface Job {
  header: Header;
  seeds: number[];
  maxEvents: number;
}

let waited = 0;

/** Blocks, so that a long log does not pile up in memory. */
function print(bytes: Uint8Array): void {
  const start = performance.now();
  for (let done = 0; done < bytes.length; ) done += writeSync(1, bytes, done);
  waited += performance.now() - start;
}

try {
  const job: Job = JSON.parse(readFileSync(0, "utf8"));
  const engine: EngineScript = await import(new URL(`engine-${process.argv[2]}.js`, import.meta.url).href);
  await engine.init?.(readFileSync(new URL("kernel.wasm", import.meta.url)));
  for (const seed of job.seeds) {
    const start = performance.now() - waited;
    await engine.run({ ...job.header, seed }, print, job.maxEvents);
    print(Buffer.from(`\n${(performance.now() - waited - start) / 1000}\n`));
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
