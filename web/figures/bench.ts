/** A row for each way to run a model. Every figure in it is derived here, from the log's bytes. */

import { download } from "../download.ts";
import { sameHistories } from "../log/histories.ts";
import type { Stats } from "../log/stats.ts";
import { Cancelled, type ModelInfo, type Page, type Run } from "../site.ts";
import { assign, find, inView, part, save, say, write } from "../ui/dom.ts";
import { decimal, milliseconds, percent, rate, reason } from "../ui/format.ts";
import { verdictOf } from "../ui/hash-verdict.ts";
import { onPress, showLoading } from "../ui/python-loading.ts";
import { readSeed } from "../ui/seed-box.ts";

interface Options {
  model: string;
  /** The station whose utilisation and queue are shown. */
  station: string | null;
  seed: number;
  /** The ends of the plot's axis. */
  axis: [number, number];
}

class Row {
  readonly engine: string;
  /** The server's name for the engine, in a row that runs there. */
  private readonly route: string | undefined;
  private readonly label: string;
  private readonly model: ModelInfo;
  private run: Run | undefined;
  /** Counts requests, so that a slow one cannot overwrite a later one. */
  private latest = 0;

  constructor(
    private readonly row: HTMLElement,
    private readonly figure: HTMLElement,
    private readonly options: Options,
    private readonly page: Page,
  ) {
    this.engine = row.dataset.engine ?? row.dataset.path ?? "";
    this.route = row.dataset.server;
    this.model = page.site.models[options.model] as ModelInfo;
    this.label = this.model.engines[this.engine]?.label ?? "";
    onPress(part(row, "run"), () => this.runLive());
    part(row, "replay").onclick = () => this.replay();
    part(row, "origin").onclick = (event) => {
      if (!this.run?.live) return;
      event.preventDefault();
      save(this.run.bytes, `${options.model}-${this.engine}-${this.run.seed}.json`);
    };
  }

  /** Whether this page can run it without a large download. */
  get isQuick(): boolean {
    return !this.route && !!this.model.engines[this.engine]?.runner && !this.needsConsent;
  }

  /** Whether this page can come by its reference log. */
  get hasLog(): boolean {
    if (this.route) return false;
    return this.isQuick || !!this.model.engines[this.engine]?.references[this.options.seed]?.url;
  }

  private get needsConsent(): boolean {
    return this.page.producers.needsConsent(this.key(0));
  }

  relabel(): void {
    part(this.row, "size").hidden = !!this.route || !this.needsConsent;
  }

  showBuildTime(seconds: number | undefined): void {
    if (seconds !== undefined && !this.route && !this.run?.live)
      this.cell("time", milliseconds(seconds * 1000), "at build");
  }

  async checkReference(): Promise<void> {
    part(this.row, "replay").hidden = !this.hasLog || !this.page.replayers.has(this.options.model);
    if (this.latest === 0 && this.hasLog)
      await this.show(this.page.producers.reference(this.key(this.options.seed)));
  }

  async runLive(): Promise<void> {
    const seed = readSeed(part(this.figure, "seed"));
    if (seed === undefined) return;
    this.tell(`Running ${this.label}…`);
    const { producers } = this.page;
    const run = await this.show(
      this.route ? producers.served(this.key(seed), this.route) : producers.live(this.key(seed)),
    );
    if (!run) return;
    const { sentence, tone } = verdictOf(run);
    const where = this.route
      ? `on the server (${run.live?.runtime}), and its log was checked here`
      : "in this browser";
    this.tell(`${this.label} ran seed ${seed} ${where}. ${sentence}`, tone);
  }

  private async replay(): Promise<void> {
    try {
      const run = this.run ?? (await this.page.producers.reference(this.key(this.options.seed)));
      this.page.replayers.get(this.options.model)?.(run);
    } catch (error) {
      this.fail(error);
    }
  }

  private key(seed: number) {
    return { model: this.options.model, engine: this.engine, seed };
  }

  private async show(coming: Promise<Run>): Promise<Run | undefined> {
    const request = ++this.latest;
    try {
      const run = await coming;
      if (request !== this.latest) return undefined;
      this.showHash(run);
      const stats = await this.page.producers.measure(run.bytes).catch((error) => {
        for (const name of ["throughput", "utilisation", "queue", "band"]) this.cell(name, "–");
        throw error;
      });
      if (request !== this.latest) return undefined;
      this.showStats(stats);
      await this.showHistories(run);
      return run;
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }

  private showHash(run: Run): void {
    this.run = run;
    const { word, tone } = verdictOf(run);
    write(assign(part(this.row, "hash"), { title: run.sha256 }), run.sha256.slice(0, 8));
    say(part(this.row, "verdict"), word === "new" ? "new seed" : word, tone);
    write(part(this.row, "origin"), `seed ${run.seed}, ${run.live ? "live" : "reference"}`);
    write(part(this.row, "verb"), this.route ? "Run on server" : "Run");
    part(this.row, "replay").hidden = !this.page.replayers.has(this.options.model);
    if (run.live) this.cell("time", milliseconds(run.live.ms), this.route ? "it reports" : "here");
  }

  /** On keyed streams every engine should give each item the history that the kernel gives it. */
  private async showHistories(run: Run): Promise<void> {
    if (!this.model.header.model?.streams || this.model.engines[this.engine]?.runner === "wasm") return;
    const { read, record } = this.page.producers;
    const ours = await read(run.bytes);
    const kernel = await read(await record({ ...this.model.header, seed: run.seed }));
    const [same, all] = [sameHistories(ours, kernel), Math.max(ours.items, kernel.items)];
    const text = `${decimal(same)} of ${decimal(all)} item histories as in Rust`;
    if (run === this.run) say(part(this.row, "histories"), text, same === all ? "good" : "plain");
  }

  private showStats(stats: Stats): void {
    const { band } = this.model;
    const station = stats.stations[this.options.station ?? ""];
    const inside = !!band && band.low <= stats.throughput && stats.throughput <= band.high;
    this.cell("throughput", rate(stats.throughput));
    this.cell("utilisation", station?.utilisation == null ? "–" : percent(station.utilisation));
    this.cell("queue", station ? decimal(station.queue_at_end) : "–");
    say(part(this.row, "band"), inside ? "in band" : "outside", inside ? "plain" : "bad");
    if (this.route) return;
    const [low, high] = this.options.axis;
    const share = Math.min(1, Math.max(0, (stats.throughput - low) / (high - low)));
    assign(find(this.figure, `circle[data-engine="${this.engine}"]`), { cx: `${share * 100}%` });
  }

  private cell(name: string, text: string, note?: string): void {
    write(part(this.row, name), text);
    if (note) write(part(this.row, `${name}-note`), note);
  }

  private fail(error: unknown): void {
    if (error instanceof Cancelled) {
      this.tell("Cancelled.");
      return;
    }
    write(part(this.row, "verb"), "Retry");
    this.tell(`${this.label}${this.route ? " on the server" : ""}: ${reason(error)}.`, "bad");
  }

  private tell(text: string, tone?: "good" | "bad" | "plain"): void {
    say(part(this.figure, "status"), text, tone);
  }
}

export function bench(figure: HTMLElement, options: Options, page: Page): void {
  const rows = [...figure.querySelectorAll<HTMLElement>("tbody tr")].map(
    (row) => new Row(row, figure, options, page),
  );
  showLoading(figure, page.producers, () => {
    for (const row of rows) row.relabel();
  });
  onPress(part(figure, "run-all"), async () => {
    const status = part(figure, "status");
    const trouble = [];
    const quick = rows.filter((row) => row.isQuick);
    if (readSeed(part(figure, "seed")) === undefined) return;
    for (const row of quick) {
      await row.runLive();
      if (status.dataset.tone === "bad") trouble.push(status.textContent);
    }
    if (trouble.length > 0) say(status, trouble.join(" "), "bad");
    else if (status.dataset.tone === "good")
      say(status, `${quick.length} ran here, and every hash matches.`, "good");
  });
  Promise.all([inView(figure), page.engaged]).then(async () => {
    for (const row of rows) row.checkReference();
    try {
      const timings = JSON.parse(new TextDecoder().decode(await download(page.site.timings)));
      for (const row of rows) row.showBuildTime(timings[options.model]?.[row.engine]);
    } catch {
      // The cells keep their dashes until a run here fills them.
    }
  });
}
