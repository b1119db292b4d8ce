/** The Rust kernel as WebAssembly. */

import instantiate, * as kernel from "simreel-kernel";
import type { Sink } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";
import type { Stats } from "../log/stats.ts";
import type { ClosedForm, Estimate, Layouts } from "../site.ts";

export async function init(wasm: BufferSource): Promise<void> {
  await instantiate({ module_or_path: wasm });
}

export function run(header: Header, sink: Sink, maxEvents: number): void {
  sink(kernel.run(JSON.stringify(header), maxEvents));
}

/** Checks a log against its own model and measures it. */
export function measure(log: Uint8Array): Stats {
  return JSON.parse(kernel.measure(log));
}

export function layout(header: Header, labels: Record<string, string>): Layouts {
  return JSON.parse(kernel.layout(JSON.stringify(header), JSON.stringify(labels)));
}

export function closedForm(header: Header): ClosedForm {
  return JSON.parse(kernel.closed_form(JSON.stringify(header)));
}

export function sample(header: Header, seeds: Uint32Array, warmup: number, maxEvents: number): Float64Array {
  return kernel.sample(JSON.stringify(header), seeds, warmup, maxEvents);
}

export function compare(baseline: Float64Array, scenario: Float64Array, width: number): Estimate[][] {
  return JSON.parse(kernel.compare(baseline, scenario, width, 0.95));
}
