/** What the build tells the page, and what the page's views may ask for. */

import type { Bytes } from "./log/hash.ts";
import type { Header, TimeUnit } from "./log/header.ts";
import type { Log } from "./log/log.ts";
import type { Stats } from "./log/stats.ts";

export interface SiteFile {
  url: string;
  bytes: number;
  sha256: string;
}

export type Point = [number, number];

/** One place, as the kernel lays it out. Positions inside it are measured from its corner. */
export interface Card {
  name: string;
  kind: "source" | "station" | "exit" | "level";
  lines: string[];
  x: number;
  y: number;
  width: number;
  height: number;
  area?: [number, number, number, number];
  queue: Point[];
  seats: Point[];
  pitch: number;
}

export interface Layout {
  width: number;
  height: number;
  /** The width to draw it at, when it is too wide to shrink to fit. */
  scroll_width: number | null;
  places: Card[];
  edges: { from: string; to: string; path: string; label: string; detour: boolean; x: number; y: number }[];
}

export interface Layouts {
  wide: Layout;
  tall: Layout;
}

export interface EngineInfo {
  id: string;
  label: string;
  /** Every name by which an address may ask for it. */
  names: string[];
  /** The name of its script, "pyodide", or null when this page cannot run it. */
  runner: string | null;
  /** For an author's script: how to trace it, and the archives that it needs in Pyodide. */
  script?: { job: object; bundle: string; takesSeed: boolean };
  /** The libraries whose versions in Pyodide are not the build's, each as a phrase. */
  differences?: string[];
  /** The build's logs, by seed. A single file holds the hashes of some that it leaves out. */
  references: Record<string, { url: string | null; sha256: string | null }>;
}

export interface ModelInfo {
  header: Header;
  labels: Record<string, string>;
  layouts: Layouts;
  engines: Record<string, EngineInfo>;
  /** Only a model file has one. */
  band?: { low: number; high: number };
}

export interface SiteData {
  /** Addresses by file name. */
  assets: Record<string, string>;
  timings: string;
  /** The address of the engine API, if the site has one. */
  api?: string;
  /** The options of each figure, by its id. */
  figures: Record<string, object>;
  models: Record<string, ModelInfo>;
  /** Pyodide's files, and the archives that each engine needs there. */
  python?: { runtime: SiteFile[]; packages: Record<string, SiteFile[]> };
}

/** Names one run. */
export interface RunKey {
  model: string;
  engine: string;
  seed: number;
}

/** A log as bytes, hashed here. */
export interface Run extends RunKey {
  bytes: Bytes;
  sha256: string;
  /** The hash that the build got, if it ran this seed. */
  expected: string | undefined;
  /** Only when it was run just now, rather than at the build. */
  live?: { ms: number; runtime?: string };
  /** How the libraries that it ran on differ from the build's. */
  differences?: string[] | undefined;
}

/** A film that salabim rendered here. `sha256` is its log's. */
export interface FilmRun {
  webp: Bytes;
  sha256: string;
  pixels: string;
  ms: number;
  runtime: string;
}

/** How a model is replicated. */
export interface Design {
  firstSeed: number;
  replications: number;
  warmup: number;
}

/** A mean over replications, with its 95% interval. */
export interface Estimate {
  n: number;
  mean: number | null;
  low: number | null;
  high: number | null;
}

export interface ClosedForm {
  per: TimeUnit;
  arrivals: number;
  throughput: number;
  constraint: string[];
  stations: Record<string, { unstable: boolean }>;
}

export type Loading = { state: "idle" | "ready" } | { state: "loading"; progress: number };

/** The reader cancelled; that is no failure. Each script has a copy of this class, so it goes by its name. */
export class Cancelled extends Error {
  override readonly name = "Cancelled";

  static override [Symbol.hasInstance](error: unknown): boolean {
    return error instanceof Error && error.name === "Cancelled";
  }
}

/** Where logs come from. A view cannot tell one engine from another. */
export interface Producers {
  /** The build's log: downloaded, or remade when only its hash is here. */
  reference(key: RunKey): Promise<Run>;
  /** Run in this browser. Only this and `film` ever load Pyodide. */
  live(key: RunKey): Promise<Run>;
  /** Run on the site's server, whose name for the engine is `route`. The log has been checked. */
  served(key: RunKey, route: string): Promise<Run>;
  /** Whether `live` would first make a large download, to which the reader must agree. */
  needsConsent(key: RunKey): boolean;
  hash(bytes: Bytes): Promise<string>;
  /** Make a log ready to replay. A long one is read by a worker. */
  read(log: Bytes): Promise<Log>;
  /** Check a log against its model, and measure it. */
  measure(log: Bytes): Promise<Stats>;
  layout(header: Header, labels: Record<string, string>): Promise<Layouts>;
  closedForm(header: Header): Promise<ClosedForm>;
  /** The log of any header, from the wasm kernel. */
  record(header: Header): Promise<Bytes>;
  /** A row of `width` numbers for each replication. Rejects with Cancelled once `signal` aborts. */
  sample(header: Header, design: Design, width: number, signal: AbortSignal): Promise<Float64Array>;
  /** By column: the baseline's estimates, the scenario's, and those of the paired differences. */
  compare(baseline: Float64Array, scenario: Float64Array, width: number): Promise<Estimate[][]>;
  film(header: Header, script: object): Promise<FilmRun>;
  /** Whether Pyodide is running, and has this engine's packages or the film's. */
  pythonHas(bundle?: string): boolean;
  watchPython(listener: (loading: Loading) => void): void;
  cancelPython(): void;
}

/** What every figure is given. */
export interface Page {
  site: SiteData;
  producers: Producers;
  /** The reader has scrolled, pointed or typed. Until then the page keeps its downloads small. */
  engaged: Promise<unknown>;
  /** By model, the way to show a run in the page's first replayer of it. */
  replayers: Map<string, (run: Run) => void>;
}
