/** What each engine's script exports. Node and the page's worker load the same scripts. */

import type { Sink } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";

export interface EngineScript {
  /** Only the wasm kernel has this, and must be given its bytes before anything else. */
  init?(wasm: BufferSource): Promise<void>;
  run(header: Header, sink: Sink, maxEvents: number): void | Promise<void>;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
