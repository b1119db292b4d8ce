/** Calls from the page to a worker. Both ends are here, so that they agree. */

import { KernelError, problemOf } from "../errors.ts";
import type { KernelProblem } from "../generated/kernel-types.ts";

// biome-ignore lint/suspicious/noExplicitAny: each method has arguments of its own
type Methods = Record<string, (...args: any[]) => unknown>;

interface Request {
  id: number;
  method: string;
  args: unknown[];
}

type Reply =
  | { id: number; value: unknown }
  | { id: number; problem: KernelProblem; isFatal: boolean }
  | { progress: number };

/** A failure after which the worker is of no more use. */
export class FatalError extends Error {}

/** In a worker, answers the page's calls. */
export function serve(methods: Methods): void {
  self.onmessage = async ({ data: { id, method, args } }: MessageEvent<Request>) => {
    try {
      const value = await methods[method]?.(...args);
      self.postMessage({ id, value } satisfies Reply, { transfer: buffersIn(value) });
    } catch (error) {
      self.postMessage({
        id,
        problem: problemOf(error),
        isFatal: error instanceof FatalError,
      } satisfies Reply);
    }
  };
}

/**
 * Returns the buffers of a typed array or of an object's typed arrays, which can be handed over without a
 * copy.
 */
function buffersIn(value: unknown): ArrayBufferLike[] {
  const fields = ArrayBuffer.isView(value) ? [value] : Object.values(value ?? {});
  return fields.filter(ArrayBuffer.isView).map((array) => array.buffer);
}

/** In a worker, tells the page how far loading has come, from 0 to 1. */
export function reportProgress(progress: number): void {
  self.postMessage({ progress } satisfies Reply);
}

/** The page's end. Its worker starts with the first call, and afresh with the first after a fatal error. */
export class WorkerClient<Api extends Methods> {
  onProgress: (progress: number) => void = () => {};
  onStop: () => void = () => {};
  private worker: Worker | undefined;
  private readonly pending = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  private callCount = 0;

  constructor(private readonly spawn: () => Worker) {}

  /**
   * Returns what the worker's method does. If that throws, this rejects with a KernelError of the same
   * problem.
   */
  call<Name extends keyof Api & string>(
    method: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    return new Promise((resolve, reject) => {
      this.worker ??= this.start();
      const id = ++this.callCount;
      this.pending.set(id, { resolve, reject });
      this.worker.postMessage({ id, method, args } satisfies Request);
    });
  }

  /** Ends the worker, and rejects every pending call. */
  stop(reason: Error): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.onStop();
    for (const call of this.pending.values()) call.reject(reason);
    this.pending.clear();
  }

  private start(): Worker {
    const worker = this.spawn();
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.receive(data);
    worker.onerror = (event) => {
      event.preventDefault();
      const cause = event.message ? `the worker failed (${event.message})` : "the worker did not load";
      this.stop(new Error(cause));
    };
    return worker;
  }

  private receive(reply: Reply): void {
    if ("progress" in reply) {
      this.onProgress(reply.progress);
    } else if ("problem" in reply && reply.isFatal) {
      this.stop(new KernelError(reply.problem));
    } else {
      const call = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("problem" in reply) call?.reject(new KernelError(reply.problem));
      else call?.resolve(reply.value as never);
    }
  }
}
