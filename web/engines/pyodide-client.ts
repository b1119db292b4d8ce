/** The page's end of the Pyodide worker. Nothing of it is fetched until `ready` is called. */

import type { PythonWorker } from "../../pyodide_worker/worker.ts";
import { Cancelled } from "../errors.ts";
import type { SiteData, SiteFile } from "../generated/page-types.ts";
import type { PythonLoading } from "../producers.ts";
import { WorkerClient } from "./worker-calls.ts";

export class PyodideClient {
  readonly listeners: ((loading: PythonLoading) => void)[] = [];
  private readonly worker: WorkerClient<PythonWorker>;
  private readonly loadedUrls = new Set<string>();
  /** Each load waits for the one before it. */
  private latestLoad: Promise<void> = Promise.resolve();

  constructor(private readonly site: SiteData) {
    this.worker = new WorkerClient(
      () => new Worker(site.assets["pyodide-worker.js"] ?? "", { type: "module" }),
    );
    this.worker.onProgress = (progress) => this.notify({ state: "loading", progress });
    this.worker.onStop = () => {
      this.loadedUrls.clear();
      this.latestLoad = Promise.resolve();
      this.notify({ state: "idle" });
    };
  }

  /** Returns whether Pyodide is running, and has the packages of `bundle`. */
  has(bundle = ""): boolean {
    return this.loadedUrls.size > 0 && this.missing(this.site.python?.packages[bundle] ?? []).length === 0;
  }

  /** Returns the worker, once it has Pyodide and the packages of `bundle`. Rejects if they do not load. */
  async ready(bundle: string): Promise<WorkerClient<PythonWorker>> {
    const { python } = this.site;
    if (!python) throw new Error("this site was built without Pyodide");
    this.latestLoad = this.latestLoad.then(async () => {
      const runtime = this.missing(python.runtime);
      const packages = this.missing(python.packages[bundle] ?? []);
      if (packages.length === 0) return;
      this.notify({ state: "loading", progress: 0 });
      await this.worker.call("load", runtime.map(withAbsoluteUrl), packages.map(withAbsoluteUrl));
      for (const { url } of [...runtime, ...packages]) this.loadedUrls.add(url);
      this.notify({ state: "ready" });
    });
    await this.latestLoad;
    return this.worker;
  }

  /** Ends the worker. Whatever it was doing rejects with Cancelled. */
  cancel(): void {
    this.worker.stop(new Cancelled("cancelled"));
  }

  private missing(files: SiteFile[]): SiteFile[] {
    return files.filter(({ url }) => !this.loadedUrls.has(url));
  }

  private notify(loading: PythonLoading): void {
    for (const listener of this.listeners) listener(loading);
  }
}

function withAbsoluteUrl(file: SiteFile): SiteFile {
  return { ...file, url: new URL(file.url, document.baseURI).href };
}
