/** The replayer figure: which log it shows, and what the address says of it. */

import { parseSeed } from "../log/header.ts";
import { Log } from "../log/log.ts";
import type { EngineInfo, ModelInfo, Page, Run, RunKey } from "../site.ts";
import { Address } from "./address.ts";
import { html, part, prefersStillness, say, watchView, write } from "./dom.ts";
import { reason } from "./format.ts";
import { Playback } from "./playback.ts";
import { verdictOf } from "./verdict.ts";

interface Options extends RunKey {
  /** The time of the still, and of the replay's first frame. */
  at: number;
  /** Keeps this replayer's keys in the address apart from another's. */
  prefix: string;
}

class Replayer {
  private readonly model: ModelInfo;
  private readonly address: Address;
  private playback: Playback | undefined;
  private run: Run | undefined;
  private opened = false;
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
    part(figure, "share").onclick = () => this.share();
    watchView(figure, (visible) => this.seen(visible));
    if (["engine", "seed", "t"].some((key) => this.address.get(key) !== null) && !location.hash) {
      figure.scrollIntoView();
    }
  }

  /** Show a run that the reader has picked elsewhere on the page. */
  pick(run: Run): void {
    this.opened = true;
    this.wantsToPlay = !prefersStillness();
    this.tell("");
    this.show(run, 0);
    this.remember();
    this.figure.scrollIntoView({ behavior: prefersStillness() ? "auto" : "smooth" });
    part(this.figure, "play").focus({ preventScroll: true });
  }

  private seen(visible: boolean): void {
    this.visible = visible;
    if (visible && !this.opened) this.open();
    if (visible && this.wantsToPlay) this.playback?.play();
    if (!visible && this.playback) {
      this.wantsToPlay ||= this.playback.clock.playing;
      this.playback.pause();
    }
  }

  /** Load what the address asks for, or else the author's choice. */
  private async open(): Promise<void> {
    const { options, address, model } = this;
    const { producers } = this.page;
    this.opened = true;
    const named = address.get("engine") ?? "";
    const engine = Object.hasOwn(model.engines, named) ? named : options.engine;
    const key = { model: options.model, engine, seed: parseSeed(address.get("seed")) ?? options.seed };
    const asked = Number.parseFloat(address.get("t") ?? "");
    const t = Number.isFinite(asked) ? asked : options.at;
    if (Number.isFinite(asked)) this.wantsToPlay = false;
    const { references, label } = model.engines[engine] as EngineInfo;

    if (references[key.seed]) return this.load(() => producers.reference(key), t);
    if (!producers.needsConsent(key)) return this.load(() => producers.live(key), t);
    await this.load(() => producers.reference({ ...key, seed: options.seed }), t);
    this.tell(
      `This link is to ${label} with seed ${key.seed}, which needs Python in your browser.`,
      "plain",
      {
        label: `Load Python (${this.figure.dataset.pythonSize}) and run it`,
        action: () => this.load(() => producers.live(key), t),
      },
    );
  }

  private async load(produce: () => Promise<Run>, t: number): Promise<void> {
    const before = this.run;
    this.tell(before ? "Loading…" : "");
    try {
      const run = await produce();
      if (this.run !== before) return;
      this.tell("");
      this.show(run, t);
    } catch (error) {
      const retry = { label: "Retry", action: () => this.load(produce, t) };
      this.tell(`The log did not load: ${reason(error)}.`, "bad", retry);
    }
  }

  private show(run: Run, t: number): void {
    const { figure, model } = this;
    let log: Log;
    try {
      log = new Log(run.bytes);
    } catch (error) {
      this.tell(`This log cannot be replayed: ${reason(error)}. ${verdictOf(run).sentence}`, "bad");
      return;
    }
    this.run = run;
    this.playback?.close();
    this.playback = new Playback(figure, log, model.layouts, model.labels);
    this.playback.onRest = () => {
      this.wantsToPlay = false;
      this.remember();
    };
    this.playback.seek(t);
    if (this.visible && this.wantsToPlay) this.playback.play();
    const { word, tone } = verdictOf(run);
    const origin = run.live ? "live run" : "reference log";
    write(part(figure, "source"), `${model.engines[run.engine]?.label} · seed ${run.seed} · ${origin}`);
    write(part(figure, "hash"), run.sha256.slice(0, 8));
    say(part(figure, "verdict"), word === "new" ? "" : word, tone);
    part<HTMLFieldSetElement>(figure, "controls").disabled = false;
  }

  private remember(): void {
    if (!this.run || !this.playback) return;
    const { engine, seed } = this.run;
    this.address.set({ engine, seed: String(seed), t: String(this.playback.clock.now()) });
  }

  private async share(): Promise<void> {
    this.remember();
    const link = Object.assign(this.address.flush(), { hash: this.figure.id }).href;
    try {
      await navigator.clipboard.writeText(link);
      this.tell("Copied a link to this moment.");
    } catch {
      this.tell(`The link to this moment is ${link}`);
    }
  }

  private tell(text: string, tone?: "bad" | "plain", offer?: { label: string; action(): void }): void {
    const status = part(this.figure, "status");
    say(status, text, tone);
    if (!offer) return;
    const button = html("button", { type: "button" }, offer.label);
    button.onclick = offer.action;
    status.append(" ", button);
  }
}

export function replayer(figure: HTMLElement, options: Options, page: Page): void {
  const view = new Replayer(figure, options, page);
  if (!page.replayers.has(options.model)) page.replayers.set(options.model, (run) => view.pick(run));
}
