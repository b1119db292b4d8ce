/** The Rust kernel as WebAssembly. rust-kernel/src/interface.rs lists its requests. */

import type { Sink } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";
import type { Stats } from "../log/stats.ts";
import type { ClosedForm, Estimate, Layouts } from "../site.ts";

/** What rust-kernel/src/faces/wasm.rs exports. */
interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  answer(): void;
}

/** The bytes of the five words that come before a request. */
const FRAME = 20;

let compiled: WebAssembly.Module;
let kernel: Exports;

export async function init(wasm: BufferSource): Promise<void> {
  compiled = await WebAssembly.compile(wasm);
  kernel = (await WebAssembly.instantiate(compiled)).exports as unknown as Exports;
}

function ask(request: object, ...input: ArrayBufferView[]): Uint8Array<ArrayBuffer> {
  const text = new TextEncoder().encode(JSON.stringify(request));
  const inputLength = input.reduce((sum, piece) => sum + piece.byteLength, 0);
  let room: number;
  try {
    // Addresses come back signed, and the memory's buffer is a new one after each call that grows it.
    room = kernel.reserve(FRAME + text.length + inputLength) >>> 0;
    let address = room;
    for (const piece of [Uint32Array.of(text.length, inputLength, 0, 0, 0), text, ...input]) {
      const bytes = new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength);
      new Uint8Array(kernel.memory.buffer).set(bytes, address);
      address += bytes.length;
    }
    kernel.answer();
  } catch (error) {
    // A kernel that has run out of memory is left in the middle of its call.
    kernel = new WebAssembly.Instance(compiled).exports as unknown as Exports;
    throw error;
  }
  const [, , failed, start, length] = new Uint32Array(kernel.memory.buffer.slice(room, room + FRAME));
  const answer = new Uint8Array(kernel.memory.buffer, start, length).slice();
  if (failed) throw new Error(new TextDecoder().decode(answer));
  return answer;
}

function askForJson<Answer>(request: object, ...input: ArrayBufferView[]): Answer {
  return JSON.parse(new TextDecoder().decode(ask(request, ...input)));
}

export function run(header: Header, sink: Sink, maxEvents: number): void {
  sink(ask({ run: { header: JSON.stringify(header), max_events: maxEvents } }));
}

/** Checks a log against its own model and measures it. */
export function measure(log: Uint8Array): Stats {
  return askForJson<[Header, Stats]>({ read: {} }, log)[1];
}

export function layout(header: Header, labels: Record<string, string>): Layouts {
  return askForJson({ layout: { header: JSON.stringify(header), labels } });
}

export function closedForm(header: Header): ClosedForm {
  return askForJson({ closed_form: { header: JSON.stringify(header) } });
}

/** A row of means for each seed, on keyed streams. */
export function sample(header: Header, seeds: Uint32Array, warmup: number, maxEvents: number): Float64Array {
  const gauge = { warmup, quantiles: false, points: 0 };
  const request = { header: JSON.stringify(header), seeds: [...seeds], gauge, max_events: maxEvents };
  return new Float64Array(ask({ sample: request }).buffer);
}

/** By column: the baseline's estimates, the scenario's, and those of their paired differences. */
export function compare(baseline: Float64Array, scenario: Float64Array, width: number): Estimate[][] {
  return [[baseline], [scenario], [scenario, baseline]].map((tables) =>
    askForJson({ estimate: { width, confidence: 0.95, paired: tables.length > 1 } }, ...tables),
  );
}
