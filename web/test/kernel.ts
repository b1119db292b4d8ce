/** The wasm kernel, started, and logs that are read with its catalogs. */

import { readFileSync } from "node:fs";
import * as kernel from "../engines/wasm-kernel.ts";
import { indexLog } from "../log/indexer.ts";
import { Log } from "../log/log.ts";

await kernel.init(readFileSync(new URL("../../simreel/assets/kernel.wasm", import.meta.url)));

export { kernel };

/** Returns a written log, ready to replay. */
export function replayable(written) {
  return new Log(indexLog(written, kernel.catalog(written.header)));
}
