/** What each engine's script exports. Node and the page's worker load the same scripts. */

import type { Program } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";
import type { Sink } from "../log/canonical.ts";

export interface EngineScript {
  /** Only the wasm kernel has this. It takes the bytes of `kernel.wasm`. */
  init?(wasm: BufferSource): Promise<void>;
  /**
   * Runs a model with the header's seed, and gives `sink` its log. Throws a KernelError if the run passes
   * `maxEvents` or its clock gets stuck. The wasm kernel compiles the header itself.
   */
  run(header: Header, sink: Sink, maxEvents: number, program: Program): void | Promise<void>;
}
