/** The page's end of the Pyodide worker. Nothing of it is fetched until `ready` is called. */

import type { PythonWorker } from "../../pyodide_worker/worker.ts";
import { Cancelled, type Loading, type SiteData, type SiteFile } from "../site.ts";
import { Remote } from "./worker-calls.ts";

export class Python {
  readonly listeners: ((loading: Loading) => void)[] = [];
  private readonly remote: Remote<PythonWorker>;
  private readonly loaded = new Set<string>();
  /** Loads happen one after another. */
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly site: SiteData) {
    this.remote = new Remote(() => new Worker(site.assets["pyodide-worker.js"] ?? "", { type: "module" }));
    this.remote.onProgress = (progress) => this.tell({ state: "loading", progress });
    this.remote.onStop = () => {
      this.loaded.clear();
      this.queue = Promise.resolve();
      this.tell({ state: "idle" });
    };
  }

  has(bundle = ""): boolean {
    return this.loaded.size > 0 && this.missing(this.site.python?.packages[bundle] ?? []).length === 0;
  }

  /** The worker, once it has Pyodide and the packages of `bundle`. */
  async ready(bundle: string): Promise<Remote<PythonWorker>> {
    const { python } = this.site;
    if (!python) throw new Error("this site was built without Pyodide");
    this.queue = this.queue.then(async () => {
      const [runtime, packages] = [this.missing(python.runtime), this.missing(python.packages[bundle] ?? [])];
      if (packages.length === 0) return;
      this.tell({ state: "loading", progress: 0 });
      await this.remote.call("load", runtime.map(absolute), packages.map(absolute));
      for (const { url } of [...runtime, ...packages]) this.loaded.add(url);
      this.tell({ state: "ready" });
    });
    await this.queue;
    return this.remote;
  }

  cancel(): void {
    this.remote.stop(new Cancelled("cancelled"));
  }

  private missing(files: SiteFile[]): SiteFile[] {
    return files.filter(({ url }) => !this.loaded.has(url));
  }

  private tell(loading: Loading): void {
    for (const listener of this.listeners) listener(loading);
  }
}

function absolute(file: SiteFile): SiteFile {
  return { ...file, url: new URL(file.url, document.baseURI).href };
}
