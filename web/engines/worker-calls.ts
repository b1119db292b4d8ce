/** Calls from the page to a worker. Both ends are here, so that they agree. */

import { messageOf } from "./engine.ts";

// biome-ignore lint/suspicious/noExplicitAny: each method has arguments of its own
type Methods = Record<string, (...args: any[]) => unknown>;

interface Request {
  id: number;
  method: string;
  args: unknown[];
}

type Reply =
  { id: number; value: unknown } | { id: number; error: string; fatal: boolean } | { progress: number };

/** A failure after which the worker is of no more use. */
export class Fatal extends Error {}

/** In a worker: answer the page's calls. Typed arrays in a result are transferred, not copied. */
export function serve(methods: Methods): void {
  self.onmessage = async ({ data: { id, method, args } }: MessageEvent<Request>) => {
    try {
      const value = await methods[method]?.(...args);
      const buffers = (ArrayBuffer.isView(value) ? [value] : Object.values(value ?? {})).flatMap((it) =>
        ArrayBuffer.isView(it) ? [it.buffer] : [],
      );
      self.postMessage({ id, value } satisfies Reply, { transfer: buffers });
    } catch (error) {
      self.postMessage({ id, error: messageOf(error), fatal: error instanceof Fatal } satisfies Reply);
    }
  };
}

/** In a worker: tell the page how far loading has come, from 0 to 1. */
export function report(progress: number): void {
  self.postMessage({ progress } satisfies Reply);
}

/** In the page: a worker that starts with the first call, and afresh with the first after a failure. */
export class Remote<Api extends Methods> {
  onProgress: (progress: number) => void = () => {};
  onStop: () => void = () => {};
  private worker: Worker | undefined;
  private readonly pending = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  private calls = 0;

  constructor(private readonly spawn: () => Worker) {}

  call<Name extends keyof Api & string>(
    method: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    return new Promise((resolve, reject) => {
      this.worker ??= this.start();
      const id = ++this.calls;
      this.pending.set(id, { resolve, reject });
      this.worker.postMessage({ id, method, args } satisfies Request);
    });
  }

  /** End the worker and reject every pending call. */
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
      this.stop(
        new Error(event.message ? `the worker failed (${event.message})` : "the worker did not load"),
      );
    };
    return worker;
  }

  private receive(reply: Reply): void {
    if ("progress" in reply) {
      this.onProgress(reply.progress);
    } else if ("error" in reply && reply.fatal) {
      this.stop(new Error(reply.error));
    } else {
      const call = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("error" in reply) call?.reject(new Error(reply.error));
      else call?.resolve(reply.value as never);
    }
  }
}
