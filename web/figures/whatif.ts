/**
 * The what-if figure: sliders on some parameters, and the paired difference that they make, replicated here.
 */

import { Cancelled } from "../errors.ts";
import type { FigureOptions, Header, WhatIfOptions } from "../generated/page-types.ts";
import type { PageContext } from "../page-context.ts";
import { Address } from "../ui/address.ts";
import { onPress } from "../ui/busy-button.ts";
import { find, part, write } from "../ui/dom.ts";
import { decimal, milliseconds } from "../ui/format.ts";
import { failureText, showStatus } from "../ui/status.ts";
import { prefersReducedMotion, watchVisibility, whenVisible } from "../ui/viewport.ts";
import { type Side, SideBySide } from "./replay/side-by-side.ts";
import { showDifferences, showSummary } from "./whatif/results.ts";

type Options = FigureOptions & WhatIfOptions;

/**
 * Starts a what-if. It replicates once it is in view and the reader has stirred, or at once for a link to it.
 */
export function whatif(figure: HTMLElement, options: Options, page: PageContext): void {
  new WhatIf(figure, options, page);
}

class WhatIf {
  private readonly address: Address;
  private readonly labels: Record<string, string>;
  private baselineTable: Promise<Float64Array> | undefined;
  /** It aborts when a slider moves again. */
  private latestUpdate = new AbortController();
  private sideBySide: SideBySide | undefined;

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    private readonly page: PageContext,
  ) {
    this.address = new Address(options.prefix);
    this.labels = page.site.models[options.model]?.labels ?? {};
    for (const [name, values] of Object.entries(options.sliders)) {
      const position = values.indexOf(Number(this.address.get(name) ?? Number.NaN));
      if (position >= 0) this.slider(name).valueAsNumber = position;
      this.slider(name).oninput = () => this.update();
    }
    part(figure, "reset").onclick = () => {
      for (const name in options.sliders) this.slider(name).value = this.slider(name).defaultValue;
      this.update();
    };
    onPress(part(figure, "both"), () =>
      this.replayBoth(this.latestUpdate.signal).catch((error) => this.showFailure(error)),
    );
    watchVisibility(figure, (isVisible) => {
      if (!isVisible) this.sideBySide?.setPlaying(false);
    });
    if (Object.keys(this.changes()).length === 0) {
      Promise.all([whenVisible(figure), page.engaged]).then(() => this.update());
      return;
    }
    if (!location.hash) figure.scrollIntoView();
    this.update();
  }

  private slider(name: string): HTMLInputElement {
    return find(this.figure, `[data-param="${name}"] input`);
  }

  /** Returns the parameters whose sliders are not at the baseline. */
  private changes(): Record<string, number> {
    const changes: Record<string, number> = {};
    for (const [name, values] of Object.entries(this.options.sliders)) {
      const value = values[this.slider(name).valueAsNumber] as number;
      if (value !== this.options.header.params[name]) changes[name] = value;
    }
    return changes;
  }

  private scenarioHeader(): Header {
    const { header } = this.options;
    return { ...header, params: { ...header.params, ...this.changes() } };
  }

  private sampleBaseline(): Promise<Float64Array> {
    const { header, design, width } = this.options;
    this.baselineTable ??= this.page.producers.sample(header, design, width, new AbortController().signal);
    this.baselineTable.catch(() => {
      this.baselineTable = undefined;
    });
    return this.baselineTable;
  }

  private showSliderValues(): void {
    const changes = this.changes();
    const { params } = this.scenarioHeader();
    for (const name in this.options.sliders) {
      this.slider(name).ariaValueText = String(params[name]);
      write(part(find(this.figure, `[data-param="${name}"]`), "value"), String(params[name]));
      this.address.set({ [name]: changes[name]?.toString() });
    }
  }

  private async update(): Promise<void> {
    const { figure, options } = this;
    const { producers } = this.page;
    const start = performance.now();
    this.latestUpdate.abort();
    this.latestUpdate = new AbortController();
    const { signal } = this.latestUpdate;
    const header = this.scenarioHeader();
    const isBaseline = Object.keys(this.changes()).length === 0;
    this.showSliderValues();
    part(figure, "results").ariaBusy = "true";
    try {
      const [closedForm, baseline] = await Promise.all([producers.closedForm(header), this.sampleBaseline()]);
      const scenario = isBaseline
        ? baseline
        : await producers.sample(header, options.design, options.width, signal);
      const comparison = await producers.compare(baseline, scenario, options.width);
      if (signal.aborted) return;
      showDifferences(figure, options, comparison, isBaseline);
      showSummary(figure, options, closedForm, comparison.scenario, this.labels);
      const runs = `${decimal(options.design.replications)} replications`;
      const took = milliseconds(performance.now() - start);
      write(
        part(figure, "method"),
        `${runs} ran in this tab in ${took}, with common random numbers. Intervals are 95%.`,
      );
      showStatus(part(figure, "status"), "");
      part(figure, "results").ariaBusy = "false";
      if (this.sideBySide) await this.replayBoth(signal);
    } catch (error) {
      if (!signal.aborted) this.showFailure(error);
    }
  }

  private async recordSide(header: Header): Promise<Side> {
    const { producers } = this.page;
    const log = await producers.read(await producers.record(header));
    return { log, layout: (await producers.layout(header, this.labels)).tall };
  }

  /** Replays the baseline beside the scenario. If it is doing so already, it goes on from the same moment. */
  private async replayBoth(signal: AbortSignal): Promise<void> {
    const [left, right] = await Promise.all([
      this.recordSide(this.options.header),
      this.recordSide(this.scenarioHeader()),
    ]);
    if (signal.aborted) return;
    const root = part(this.figure, "duet");
    const before = this.sideBySide;
    const t = before?.clock.now() ?? 0;
    const playing = before?.clock.playing ?? !prefersReducedMotion();
    const changes = Object.entries(this.changes()).map(([name, value]) => `${name} = ${value}`);
    write(part(root, "scenario"), changes.join(", ") || "The same");
    root.hidden = false;
    if (before) before.setPlaying(false);
    else requestAnimationFrame(() => root.scrollIntoView({ block: "nearest" }));
    this.sideBySide = new SideBySide(root, left, right);
    this.sideBySide.clock.seek(t);
    this.sideBySide.setPlaying(playing);
  }

  private showFailure(error: unknown): void {
    if (error instanceof Cancelled) return;
    const text = `${failureText("This did not run", error)} Move a slider to try again.`;
    showStatus(part(this.figure, "status"), text, "bad");
  }
}
