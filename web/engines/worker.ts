/** The page's worker for the JavaScript and wasm engines, and for measuring logs. */

import { concatBytes } from "@noble/hashes/utils.js";
import { download } from "../download.ts";
import { columnsOf } from "../log/columns.ts";
import { type Bytes, sha256 } from "../log/hash.ts";
import type { Header } from "../log/header.ts";
import { type EngineScript, messageOf } from "./engine.ts";
import { type Transfer, unwrap } from "./transfer.ts";
import { Fatal, serve } from "./worker-calls.ts";

/** The addresses of an engine's files. */
export interface EngineFiles {
  script: string;
  wasm?: string;
}

type Kernel = typeof import("./wasm-kernel.ts");

const loaded = new Map<string, Promise<unknown>>();

function load<Script extends EngineScript>(files: EngineFiles): Promise<Script> {
  const start = async () => {
    try {
      const [script, wasm] = await Promise.all([import(files.script), files.wasm && download(files.wasm)]);
      if (wasm) await script.init(wasm);
      return script;
    } catch (error) {
      // A worker remembers a failed import, so a retry needs a new one.
      throw new Fatal(messageOf(error));
    }
  };
  if (!loaded.has(files.script)) loaded.set(files.script, start());
  return loaded.get(files.script) as Promise<Script>;
}

const methods = {
  async run(files: EngineFiles, header: Header, maxEvents: number): Promise<{ bytes: Bytes; ms: number }> {
    const engine = await load(files);
    const pieces: Uint8Array[] = [];
    const start = performance.now();
    await engine.run(header, (piece) => pieces.push(piece), maxEvents);
    return { ms: performance.now() - start, bytes: concatBytes(...pieces) };
  },

  read: async (log: Transfer) => columnsOf(await unwrap(log)),
  hash: async (log: Transfer) => sha256(await unwrap(log)),

  async measure(kernel: EngineFiles, log: Transfer) {
    return (await load<Kernel>(kernel)).measure(await unwrap(log));
  },

  async layout(kernel: EngineFiles, header: Header, labels: Record<string, string>) {
    return (await load<Kernel>(kernel)).layout(header, labels);
  },

  async closedForm(kernel: EngineFiles, header: Header) {
    return (await load<Kernel>(kernel)).closedForm(header);
  },

  async sample(kernel: EngineFiles, header: Header, seeds: Uint32Array, warmup: number, maxEvents: number) {
    const { sample } = await load<Kernel>(kernel);
    const start = performance.now();
    return { rows: sample(header, seeds, warmup, maxEvents), ms: performance.now() - start };
  },

  async compare(kernel: EngineFiles, baseline: Float64Array, scenario: Float64Array, width: number) {
    return (await load<Kernel>(kernel)).compare(baseline, scenario, width);
  },
};

export type KernelWorker = typeof methods;

serve(methods);
