/** The replayer figure: which log it shows, and what the address says of it. */

import { Cancelled } from "../errors.ts";
import type { EngineInfo, FigureOptions, ModelInfo, ReplayerOptions } from "../generated/page-types.ts";
import type { Log } from "../log/log.ts";
import { parseSeed } from "../log/seed.ts";
import type { PageContext } from "../page-context.ts";
import type { Run, RunKey } from "../producers.ts";
import { Address, copyLink } from "../ui/address.ts";
import { button, html, part, write } from "../ui/dom.ts";
import { acceptFiles, saveFile } from "../ui/files.ts";
import { showHash, verdictOf } from "../ui/hash-verdict.ts";
import { importScript } from "../ui/lazy-figure.ts";
import { clearLinkNotice, hasLinkNotice, showLinkNotice } from "../ui/link-notice.ts";
import { MOMENT_KEYS, NO_MOMENT } from "../ui/moment-keys.ts";
import { showPythonLoading } from "../ui/python-loading.ts";
import { failureText, moveMessagesTo, showStatus, type Tone } from "../ui/status.ts";
import { prefersReducedMotion, watchVisibility } from "../ui/viewport.ts";
import { type LinkedMoment, linkedMoment } from "./replay/linked-moment.ts";
import { addPictureTools } from "./replay/picture-tools.ts";
import type { Playback } from "./replay/playback.ts";
import { ReadersFile } from "./replay/readers-file.ts";
import { prepareFile, prepareRun, type Replayable } from "./replay/replayable.ts";

type Options = FigureOptions & ReplayerOptions;
type ReplayScript = typeof import("../entry/replay.ts");

/** A replay starts at a pace at which single events can be followed. */
const EVENTS_A_SECOND = 4;
/** A long log goes faster than that, so that it ends in about this time. */
const LONGEST_REPLAY_SECONDS = 1200;

/** Starts a replayer. A page's first replayer of a model also shows the runs that other figures offer. */
export function replayer(figure: HTMLElement, options: Options, page: PageContext): void {
  const view = new Replayer(figure, options, page);
  if (!page.replayers.has(options.model)) page.replayers.set(options.model, (run) => view.showPicked(run));
}

class Replayer {
  private readonly model: ModelInfo;
  private readonly address: Address;
  /** A notebook's copy has no kernel, with which to check a file or to lay a model out again. */
  private readonly hasKernel: boolean;
  private playback: Playback | undefined;
  private script: ReplayScript | undefined;
  /** There is none while it shows a file of the reader's. */
  private run: Run | undefined;
  /** The run and the time that a file of the reader's has taken the place of. */
  private setAside: { run: Run; t: number } | undefined;
  private readonly readersFile: ReadersFile;
  /** After a load has failed, this tries it again. */
  private retry: (() => void) | undefined;
  /** Until the reader has had a hand in it, a replay leaves the address alone. */
  private isInAddress: boolean;
  private hasBegunLoading = false;
  private mayLoad: boolean;
  private isVisible = false;
  /** It plays whenever it is in view, until the reader takes over. */
  private wantsToPlay = !prefersReducedMotion();

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    private readonly page: PageContext,
  ) {
    this.model = page.site.models[options.model] as ModelInfo;
    this.address = new Address(options.prefix);
    this.hasKernel = "kernel.wasm" in page.site.assets;
    part(figure, "share").onclick = () => {
      // A link is to one moment, so the replay stops there.
      this.wantsToPlay = false;
      this.playback?.pause();
      this.isInAddress = true;
      this.updateAddress();
      copyLink(this.address, figure);
    };
    this.readersFile = new ReadersFile(figure);
    addPictureTools(figure, page, () => this.playback);
    moveMessagesTo(figure, part(figure, "play"));
    if (this.hasKernel) acceptFiles(figure, (file) => this.showFile(file));
    else part(figure, "opener").hidden = true;
    showPythonLoading(figure, page.producers);
    watchVisibility(figure, (isVisible) => this.setVisible(isVisible));
    this.isInAddress = ["engine", "seed", ...MOMENT_KEYS].some((key) => this.address.get(key) !== null);
    this.mayLoad = this.isInAddress || options.eager || location.hash === `#${figure.id}`;
    page.engaged.then(() => {
      this.mayLoad = true;
      this.setVisible(this.isVisible);
    });
    part<HTMLFieldSetElement>(figure, "controls").disabled = false;
    part(figure, "play").onclick = () => {
      this.mayLoad = true;
      this.wantsToPlay = true;
      this.retry?.();
      this.setVisible(true);
    };
  }

  /** Shows a run that the reader has picked elsewhere on the page. */
  showPicked(run: Run): void {
    this.hasBegunLoading = true;
    this.wantsToPlay = !prefersReducedMotion();
    this.setStatus("");
    this.isInAddress = true;
    clearLinkNotice(this.figure);
    this.showRun(run, 0).then(() => this.updateAddress());
    this.figure.scrollIntoView({ behavior: prefersReducedMotion() ? "auto" : "smooth" });
    part(this.figure, "play").focus({ preventScroll: true });
  }

  private setVisible(isVisible: boolean): void {
    const { playback } = this;
    const wasPlaying = playback?.clock.playing;
    this.isVisible = isVisible;
    if (isVisible && this.mayLoad && !this.hasBegunLoading) this.loadFirstRun();
    if (isVisible && this.wantsToPlay && !wasPlaying) playback?.play();
    if (!isVisible) playback?.pause();
    if (playback?.clock.playing !== wasPlaying && isVisible) this.updateAddress();
  }

  /**
   * Returns the run that the address names, filled in with the author's choices, and whether it made sense.
   */
  private runInAddress() {
    const { options, model } = this;
    const engineText = this.address.get("engine");
    const seedText = this.address.get("seed");
    const engine = Object.keys(model.engines).find((name) =>
      model.engines[name]?.names.includes(engineText ?? ""),
    );
    const seed = parseSeed(seedText);
    return {
      key: { model: options.model, engine: engine ?? options.engine, seed: seed ?? options.seed },
      isUnderstood:
        (engineText === null || engine !== undefined) && (seedText === null || seed !== undefined),
    };
  }

  /** Loads what the address asks for. If that cannot be had, it says so and loads the author's choice. */
  private async loadFirstRun(): Promise<void> {
    const { producers } = this.page;
    this.hasBegunLoading = true;
    const { key, isUnderstood } = this.runInAddress();
    const moment = linkedMoment(this.address);
    if (moment.t !== null || moment.event !== null) this.wantsToPlay = false;
    const { references, label, runner, script } = this.model.engines[key.engine] as EngineInfo;
    // A plain script sets its own seed, and would give the same run under any other.
    const canRun = runner && script?.takesSeed !== false;
    if (isUnderstood && (references[key.seed]?.url || (canRun && !producers.needsConsent(key)))) {
      return this.load(() => producers.reference(key), moment);
    }
    const instead = "This is the article’s own run instead.";
    if (isUnderstood && canRun) {
      const offer = button(`Load Python (${this.figure.dataset.pythonSize}) and run it`, () => {
        part(this.figure, "stage").focus({ preventScroll: true });
        moveMessagesTo(this.figure, offer);
        this.load(() => producers.live(key), moment);
      });
      this.showNotice(
        `This link is to ${label} with seed ${key.seed}, which needs Python in your browser. ${instead}`,
        [offer],
      );
    } else this.showNotice(`This page cannot show the run that the link names. ${instead}`);
    return this.load(() => producers.reference(this.authorsRun));
  }

  private async loadScript(): Promise<void> {
    this.script ??= await importScript(this.page, "replay.js");
  }

  private get authorsRun(): RunKey {
    const { model, engine, seed } = this.options;
    return { model, engine, seed };
  }

  /** Shows a run. With a `moment` it is the one that the link asked for. */
  private async load(produce: () => Promise<Run>, moment?: LinkedMoment): Promise<void> {
    const before = this.playback;
    this.retry = undefined;
    this.setStatus(before ? "Loading…" : "");
    try {
      const [run] = await Promise.all([produce(), this.loadScript()]);
      if (this.playback !== before) return;
      this.setStatus("");
      if (moment) clearLinkNotice(this.figure);
      await this.showRun(run, this.options.at, moment);
    } catch (error) {
      if (error instanceof Cancelled) this.setStatus("Cancelled.");
      else this.setStatus(failureText("The log did not load", error), "bad");
      this.retry = () => this.load(produce, moment);
      const retry = button("Retry", () => {
        part(this.figure, "stage").focus({ preventScroll: true });
        this.retry?.();
      });
      part(this.figure, "status").append(" ", retry);
    }
  }

  private async showRun(run: Run, t: number, moment?: LinkedMoment): Promise<void> {
    let replayable: Replayable;
    try {
      await this.loadScript();
      replayable = await prepareRun(run, this.model, this.options, this.page.producers);
    } catch (error) {
      this.setStatus(
        `${failureText("This log cannot be replayed", error)} ${verdictOf(run).sentence}`,
        "bad",
      );
      this.retry = () => this.load(async () => run, moment);
      return;
    }
    this.run = run;
    this.readersFile.clear();
    this.startPlayback(replayable, t, moment);
    const origin = run.live ? "live run" : "reference log";
    this.showSource(
      `${this.model.engines[run.engine]?.label}${seedSuffix(replayable.log)} · ${origin}`,
      run.sha256,
    );
    this.markOtherRun(run);
  }

  /** The caption and the prose are about the author's run, so one with another seed says that it is not that. */
  private markOtherRun({ seed }: Run): void {
    if (seed === this.options.seed) return;
    const back = button("Show the article’s run", async () => {
      part(this.figure, "stage").focus({ preventScroll: true });
      await this.load(() => this.page.producers.reference(this.authorsRun));
      this.updateAddress();
    });
    const text = html("span", {}, "This is another run than the one that the article describes.");
    part(this.figure, "stage").before(html("p", { class: "notice of-file" }, text, back));
  }

  private async showFile(file: File): Promise<void> {
    this.setStatus(`Reading ${file.name}…`);
    try {
      await this.loadScript();
      const replayable = await prepareFile(file, this.model, this.page.producers);
      const { log, sha256 } = replayable;
      this.hasBegunLoading = true;
      if (this.run) this.setAside = { run: this.run, t: this.playback?.now() ?? 0 };
      this.run = undefined;
      this.address.set({ engine: undefined, seed: undefined, ...NO_MOMENT });
      clearLinkNotice(this.figure);
      this.startPlayback(replayable, 0);
      this.readersFile.show(file.name, log, () => this.putBack());
      this.showSource(`${file.name} · ${log.header.origin ?? log.header.engine}${seedSuffix(log)}`, sha256);
      this.setStatus("");
    } catch (error) {
      this.setStatus(failureText(`${file.name} cannot be replayed`, error), "bad");
    }
  }

  private async putBack(): Promise<void> {
    part(this.figure, "stage").focus({ preventScroll: true });
    if (this.setAside) await this.showRun(this.setAside.run, this.setAside.t);
    else await this.load(() => this.page.producers.reference(this.authorsRun));
    this.updateAddress();
  }

  private startPlayback(
    { log, layouts, presentation, bytes, fileName }: Replayable,
    t: number,
    moment?: LinkedMoment,
  ): void {
    const { figure } = this;
    const { Playback, drawQueueChart, goToMoment, offerSpeeds, routeShareUpdater } = this
      .script as ReplayScript;
    this.playback?.close();
    const playback = new Playback(figure, log, layouts, presentation);
    this.playback = playback;
    drawQueueChart(figure, log, playback.wording);
    const rate = log.end / Math.min(LONGEST_REPLAY_SECONDS, Math.max(1, log.length) / EVENTS_A_SECOND);
    offerSpeeds(part(figure, "speed"), playback.clock, log.catalog.time_unit, rate);
    if (log.header.actions && this.hasKernel)
      playback.onDraw = routeShareUpdater(playback, this.page.producers);
    playback.seek(t);
    const faults = moment ? goToMoment(playback, moment) : [];
    if (faults.length > 0) this.showNotice(faults.join(" "));
    playback.onChange = () => {
      this.wantsToPlay = playback.clock.playing;
      this.isInAddress = true;
      this.updateAddress();
    };
    playback.onFinish = () => {
      this.wantsToPlay = false;
      this.updateAddress();
    };
    if (this.isVisible && this.wantsToPlay) playback.play();
    part(figure, "save").onclick = () => saveFile(bytes, fileName);
    part(figure, "share").hidden = !this.run || location.protocol === "about:";
    figure.classList.add("loaded");
  }

  private showSource(source: string, sha256: string): void {
    write(part(this.figure, "source"), source);
    showHash(this.figure, sha256);
    this.showVerdict();
  }

  /** Under a link that has not been honoured, "match" would seem to be said of the run that it names. */
  private showVerdict(): void {
    const verdict = this.run && verdictOf(this.run);
    const isShown =
      verdict?.word === "mismatch" || (verdict?.word === "match" && !hasLinkNotice(this.figure));
    showStatus(part(this.figure, "verdict"), isShown ? verdict.word : "", isShown ? verdict.tone : "plain");
  }

  private showNotice(text: string, offers: HTMLElement[] = []): void {
    showLinkNotice(this.figure, text, offers, () => {
      this.showVerdict();
      this.updateAddress();
    });
  }

  private updateAddress(): void {
    if (!this.run || !this.playback || !this.isInAddress) return;
    this.address.set({
      engine: this.run.engine,
      seed: String(this.run.seed),
      ...this.script?.momentKeys(this.playback),
    });
  }

  private setStatus(text: string, tone?: Tone): void {
    showStatus(part(this.figure, "status"), text, tone);
  }
}

function seedSuffix({ header }: Log): string {
  return header.seed === undefined ? "" : ` · seed ${header.seed}`;
}
