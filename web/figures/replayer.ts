/** The replayer figure: which log it shows, and what the address says of it. */

import type { Bytes } from "../log/hash.ts";
import { parseSeed } from "../log/header.ts";
import type { Log } from "../log/log.ts";
import {
  Cancelled,
  type EngineInfo,
  type Layouts,
  type ModelInfo,
  type Page,
  type Run,
  type RunKey,
} from "../site.ts";
import { Address, copyLink } from "../ui/address.ts";
import { html, part, prefersStillness, save, say, watchView, write } from "../ui/dom.ts";
import { reason } from "../ui/format.ts";
import { type Verdict, verdictOf } from "../ui/hash-verdict.ts";
import { bytesOf } from "../ui/log-file.ts";
import { showLoading } from "../ui/python-loading.ts";
import { Playback } from "./replay/playback.ts";
import { drawQueues } from "./replay/queue-chart.ts";
import { followShares } from "./replay/route-shares.ts";
import { offerSpeeds } from "./replay/speed-menu.ts";

interface Options extends RunKey {
  /** The time of the still, and of the replay's first frame. */
  at: number;
  /** Keeps this replayer's keys in the address apart from another's. */
  prefix: string;
  /** Whether its log is small enough to fetch before the reader has stirred. */
  eager: boolean;
}

interface Showing {
  log: Log;
  layouts: Layouts;
  labels: Record<string, string>;
  bytes: Bytes;
  /** For the file, if the reader downloads it. */
  name: string;
}

const MOST_BYTES = 250e6;
/** A pace at which single events can be followed. */
const EVENTS_A_SECOND = 4;

function ownLabels(log: Log): Record<string, string> {
  return Object.fromEntries(log.model.places.map(({ name, label }) => [name, label ?? name]));
}

function seedOf({ header }: Log): string {
  return header.seed === undefined ? "" : ` · seed ${header.seed}`;
}

class Replayer {
  private readonly model: ModelInfo;
  private readonly address: Address;
  private playback: Playback | undefined;
  private run: Run | undefined;
  private opened = false;
  private mayLoad: boolean;
  private visible = false;
  /** It plays whenever it is in view, until the reader takes over. */
  private wantsToPlay = !prefersStillness();

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    private readonly page: Page,
  ) {
    this.model = page.site.models[options.model] as ModelInfo;
    this.address = new Address(options.prefix);
    part(figure, "share").onclick = () => {
      this.remember();
      copyLink(this.address, figure);
    };
    // A notebook's copy has no kernel with which to check a log.
    if (page.site.assets["kernel.wasm"]) this.acceptFiles();
    else part(figure, "opener").hidden = true;
    showLoading(figure, page.producers, () => {});
    watchView(figure, (visible) => this.seen(visible));
    const asked = ["engine", "seed", "t"].some((key) => this.address.get(key) !== null);
    if (asked && !location.hash) figure.scrollIntoView();
    this.mayLoad = asked || options.eager;
    page.engaged.then(() => {
      this.mayLoad = true;
      this.seen(this.visible);
    });
    part<HTMLFieldSetElement>(figure, "controls").disabled = false;
    part(figure, "play").onclick = () => {
      this.mayLoad = this.wantsToPlay = true;
      this.seen(true);
    };
  }

  /** Show a run that the reader has picked elsewhere on the page. */
  pick(run: Run): void {
    this.opened = true;
    this.wantsToPlay = !prefersStillness();
    this.tell("");
    this.show(run, 0).then(() => this.remember());
    this.figure.scrollIntoView({ behavior: prefersStillness() ? "auto" : "smooth" });
    part(this.figure, "play").focus({ preventScroll: true });
  }

  private seen(visible: boolean): void {
    this.visible = visible;
    if (visible && this.mayLoad && !this.opened) this.open();
    if (visible && this.wantsToPlay) this.playback?.play();
    if (!visible && this.playback) {
      this.wantsToPlay ||= this.playback.clock.playing;
      this.playback.stop();
    }
  }

  /** Load what the address asks for, or else the author's choice. */
  private async open(): Promise<void> {
    const { options, address, model } = this;
    const { producers } = this.page;
    this.opened = true;
    const [named, seedText] = [address.get("engine"), address.get("seed")];
    const known = Object.keys(model.engines).find((name) => model.engines[name]?.names.includes(named ?? ""));
    const engine = known ?? options.engine;
    const key = { model: options.model, engine, seed: parseSeed(seedText) ?? options.seed };
    const asked = Number.parseFloat(address.get("t") ?? "");
    const t = Number.isFinite(asked) ? asked : options.at;
    if (Number.isFinite(asked)) this.wantsToPlay = false;
    const { references, label, runner } = model.engines[engine] as EngineInfo;
    const understood = (named === null || known) && (seedText === null || parseSeed(seedText) !== undefined);
    const atHand = references[key.seed]?.url || (runner && !producers.needsConsent(key));

    if (understood && atHand) {
      await this.load(() => producers.reference(key), t);
      const count = Number(address.get("event") ?? Number.NaN);
      if (Number.isInteger(count)) this.playback?.goTo(count);
      return;
    }
    await this.load(() => producers.reference({ ...key, engine: options.engine, seed: options.seed }), t);
    if (!this.playback) return;
    if (!understood || !runner) return this.tell("This page cannot show the run that the link names.");
    this.tell(
      `This link is to ${label} with seed ${key.seed}, which needs Python in your browser.`,
      "plain",
      {
        label: `Load Python (${this.figure.dataset.pythonSize}) and run it`,
        action: () => this.load(() => producers.live(key), t),
      },
    );
  }

  /** Show a log from the reader's own disk. It may be of any model. */
  private async openFile(file: File | undefined): Promise<void> {
    if (!file) return;
    const { producers } = this.page;
    this.opened = true;
    this.tell(`Reading ${file.name}…`);
    try {
      if (file.size > MOST_BYTES) throw new Error(`a page takes logs of up to ${MOST_BYTES / 1e6} MB`);
      const bytes = await bytesOf(file);
      await producers.measure(bytes);
      const hash = await producers.hash(bytes);
      const log = await producers.read(bytes);
      const ours =
        JSON.stringify(Object.keys(this.model.labels)) ===
        JSON.stringify(log.model.places.map((it) => it.name));
      const labels = ours && !log.header.origin ? this.model.labels : ownLabels(log);
      const layouts = await producers.layout(log.header, labels);
      this.run = undefined;
      this.address.set({ engine: undefined, seed: undefined, t: undefined, event: undefined });
      this.present({ log, layouts, labels, bytes, name: file.name }, 0);
      this.label(`${file.name} · ${log.header.origin ?? log.header.engine}${seedOf(log)}`, hash);
      for (const warning of this.figure.querySelectorAll<HTMLElement>(".warning")) warning.hidden = true;
      this.tell("");
    } catch (error) {
      this.tell(`${file.name} cannot be replayed: ${reason(error)}.`, "bad");
    }
  }

  private async load(produce: () => Promise<Run>, t: number): Promise<void> {
    const before = this.playback;
    this.tell(before ? "Loading…" : "");
    try {
      const run = await produce();
      if (this.playback !== before) return;
      this.tell("");
      await this.show(run, t);
    } catch (error) {
      const retry = { label: "Retry", action: () => this.load(produce, t) };
      if (error instanceof Cancelled) return this.tell("Cancelled.", "plain", retry);
      this.tell(`The log did not load: ${reason(error)}.`, "bad", retry);
    }
  }

  private async show(run: Run, t: number): Promise<void> {
    const { figure, model } = this;
    let log: Log;
    let { layouts } = model;
    try {
      log = await this.page.producers.read(run.bytes);
      // Another run of a script may have found other places.
      if (log.header.origin && run.seed !== model.header.seed) {
        layouts = await this.page.producers.layout(log.header, ownLabels(log));
      }
    } catch (error) {
      this.tell(`This log cannot be replayed: ${reason(error)}. ${verdictOf(run).sentence}`, "bad");
      return;
    }
    this.run = run;
    const { labels } = model;
    this.present(
      { log, layouts, labels, bytes: run.bytes, name: `${run.model}-${run.engine}-${run.seed}.json` },
      t,
    );
    const origin = run.live ? "live run" : "reference log";
    this.label(`${model.engines[run.engine]?.label}${seedOf(log)} · ${origin}`, run.sha256, verdictOf(run));
    for (const warning of figure.querySelectorAll<HTMLElement>(".warning")) warning.hidden = false;
  }

  private present({ log, layouts, labels, bytes, name }: Showing, t: number): void {
    this.playback?.close();
    this.playback = new Playback(this.figure, log, layouts, labels);
    drawQueues(this.figure, log, this.playback.label);
    const rate = (EVENTS_A_SECOND * log.model.horizon) / Math.max(1, log.length);
    offerSpeeds(part(this.figure, "speed"), this.playback.clock, log.model.unit, rate);
    if (log.header.actions && this.page.site.assets["kernel.wasm"])
      this.playback.onDraw = followShares(this.playback, this.page.producers);
    this.playback.onRest = () => {
      this.wantsToPlay = false;
      this.remember();
    };
    this.playback.seek(t);
    if (this.visible && this.wantsToPlay) this.playback.play();
    part(this.figure, "save").onclick = () => save(bytes, name);
    part(this.figure, "share").hidden = !this.run || location.protocol === "about:";
    this.figure.classList.add("loaded");
  }

  private label(source: string, hash: string, verdict?: Verdict): void {
    write(part(this.figure, "source"), source);
    write(part(this.figure, "hash"), hash.slice(0, 8));
    say(part(this.figure, "verdict"), !verdict || verdict.word === "new" ? "" : verdict.word, verdict?.tone);
  }

  private remember(): void {
    if (!this.run || !this.playback) return;
    const { engine, seed } = this.run;
    const { clock, log, count } = this.playback;
    // Only between two events of one instant does the time not say enough.
    const event = clock.playing || count === log.countAt(clock.now()) ? undefined : String(count);
    this.address.set({ engine, seed: String(seed), t: String(clock.now()), event });
  }

  private acceptFiles(): void {
    const { figure } = this;
    const picker = part<HTMLInputElement>(figure, "file");
    picker.onchange = async () => {
      await this.openFile(picker.files?.[0]);
      picker.value = "";
    };
    figure.ondragover = (event) => {
      event.preventDefault();
      figure.classList.add("dropping");
    };
    figure.ondragleave = () => figure.classList.remove("dropping");
    figure.ondrop = (event) => {
      event.preventDefault();
      figure.classList.remove("dropping");
      this.openFile(event.dataTransfer?.files[0]);
    };
  }

  private tell(text: string, tone?: "bad" | "plain", offer?: { label: string; action(): void }): void {
    const status = part(this.figure, "status");
    say(status, text, tone);
    if (!offer) return;
    const button = html("button", { type: "button" }, offer.label);
    button.onclick = () => {
      part(this.figure, "stage").focus({ preventScroll: true });
      offer.action();
    };
    status.append(" ", button);
  }
}

export function replayer(figure: HTMLElement, options: Options, page: Page): void {
  const view = new Replayer(figure, options, page);
  if (!page.replayers.has(options.model)) page.replayers.set(options.model, (run) => view.pick(run));
}
