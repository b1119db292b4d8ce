/** Replications on the wasm kernel, shared among a few workers and dropped as soon as they are stale. */

import type { Header } from "../log/header.ts";
import { Cancelled, type Design } from "../site.ts";
import type { EngineFiles, KernelWorker } from "./worker.ts";
import type { Remote } from "./worker-calls.ts";

const MOST_WORKERS = 4;
/** A worker cannot be interrupted, so it is given only about this much to do at a time. */
const BATCH_MS = 12;

export class Replicator {
  private readonly workers: Remote<KernelWorker>[];
  private msPerRun = BATCH_MS;

  constructor(
    spawn: () => Remote<KernelWorker>,
    private readonly kernel: EngineFiles,
    private readonly maxEvents: number,
  ) {
    this.workers = Array.from({ length: Math.min(MOST_WORKERS, navigator.hardwareConcurrency || 1) }, spawn);
  }

  /** A row for each replication, in the order of the seeds whichever worker ran it. */
  async sample(header: Header, design: Design, width: number, signal: AbortSignal): Promise<Float64Array> {
    const table = new Float64Array(design.replications * width);
    let next = 0;
    const work = async (worker: Remote<KernelWorker>) => {
      while (next < design.replications && !signal.aborted) {
        const share = (design.replications - next) / this.workers.length;
        const [first, count] = [next, Math.ceil(Math.min(share, BATCH_MS / this.msPerRun))];
        const seeds = Uint32Array.from({ length: count }, (_, index) => design.firstSeed + first + index);
        next += count;
        const { rows, ms } = await worker.call(
          "sample",
          this.kernel,
          header,
          seeds,
          design.warmup,
          this.maxEvents,
        );
        table.set(rows, first * width);
        this.msPerRun = Math.max(0.01, ms / count);
      }
    };
    await Promise.all(this.workers.map(work));
    if (signal.aborted) throw new Cancelled("stale");
    return table;
  }
}
