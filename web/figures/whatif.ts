/** Sliders on some parameters, and the paired difference that they make, replicated here. */

import type { Header } from "../log/header.ts";
import { Cancelled, type ClosedForm, type Design, type Estimate, type Page } from "../site.ts";
import { Address } from "../ui/address.ts";
import { assign, find, inView, part, prefersStillness, say, watchView, write } from "../ui/dom.ts";
import { estimateText } from "../ui/estimate-text.ts";
import { decimal, milliseconds, rate, reason } from "../ui/format.ts";
import { onPress } from "../ui/python-loading.ts";
import { SideBySide } from "./replay/side-by-side.ts";

interface Options {
  model: string;
  prefix: string;
  /** Of the baseline, on keyed streams. */
  header: Header;
  sliders: Record<string, number[]>;
  design: Design;
  /** How many numbers a replication gives, and which of them are shown. */
  width: number;
  counts: { completed: number; unfinished: number };
  metrics: { name: string; column: number }[];
}

const MANY_UNFINISHED = 0.05;
const PERIODS = { s: "a second", min: "a minute", h: "an hour", day: "a day" };

class WhatIf {
  private readonly address: Address;
  private readonly labels: Record<string, string>;
  private baseline: Promise<Float64Array> | undefined;
  private current = new AbortController();
  private sideBySide: SideBySide | undefined;

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    private readonly page: Page,
  ) {
    this.address = new Address(options.prefix);
    this.labels = page.site.models[options.model]?.labels ?? {};
    for (const [name, values] of Object.entries(options.sliders)) {
      const asked = values.indexOf(Number(this.address.get(name) ?? Number.NaN));
      if (asked >= 0) this.slider(name).valueAsNumber = asked;
      this.slider(name).oninput = () => this.update();
    }
    part(figure, "reset").onclick = () => {
      for (const name in options.sliders) this.slider(name).value = this.slider(name).defaultValue;
      this.update();
    };
    onPress(part(figure, "both"), () =>
      this.replayBoth(this.current.signal).catch((error) => this.fail(error)),
    );
    watchView(figure, (visible) => visible || this.sideBySide?.setPlaying(false));
    if (Object.keys(this.changes()).length === 0) {
      Promise.all([inView(figure), page.engaged]).then(() => this.update());
      return;
    }
    if (!location.hash) figure.scrollIntoView();
    this.update();
  }

  private slider(name: string): HTMLInputElement {
    return find(this.figure, `[data-param="${name}"] input`);
  }

  private changes(): Record<string, number> {
    const { sliders, header } = this.options;
    const chosen = Object.entries(sliders).map(
      ([name, values]) => [name, values[this.slider(name).valueAsNumber]] as const,
    );
    return Object.fromEntries(chosen.filter(([name, value]) => value !== header.params[name])) as Record<
      string,
      number
    >;
  }

  private scenario(): Header {
    const { header } = this.options;
    return { ...header, params: { ...header.params, ...this.changes() } };
  }

  private sampleBaseline(): Promise<Float64Array> {
    const { header, design, width } = this.options;
    this.baseline ??= this.page.producers.sample(header, design, width, new AbortController().signal);
    this.baseline.catch(() => {
      this.baseline = undefined;
    });
    return this.baseline;
  }

  private async update(): Promise<void> {
    const { figure, options, page } = this;
    const start = performance.now();
    this.current.abort();
    this.current = new AbortController();
    const { signal } = this.current;
    const [changes, header] = [this.changes(), this.scenario()];
    for (const name in options.sliders) {
      this.slider(name).ariaValueText = String(header.params[name]);
      write(part(find(figure, `[data-param="${name}"]`), "value"), String(header.params[name]));
      this.address.set({ [name]: changes[name]?.toString() });
    }
    part(figure, "results").ariaBusy = "true";
    try {
      const [solved, baseline] = await Promise.all([
        page.producers.closedForm(header),
        this.sampleBaseline(),
      ]);
      const same = Object.keys(changes).length === 0;
      const scenario = same
        ? baseline
        : await page.producers.sample(header, options.design, options.width, signal);
      const estimates = await page.producers.compare(baseline, scenario, options.width);
      if (signal.aborted) return;
      this.showDifferences(estimates, same);
      this.showSummary(solved, estimates[1] ?? []);
      const took = milliseconds(performance.now() - start);
      const runs = `${decimal(options.design.replications)} replications`;
      write(
        part(figure, "method"),
        `${runs} ran in this tab in ${took}, paired seed by seed. Intervals are 95%.`,
      );
      say(part(figure, "status"), "");
      part(figure, "results").ariaBusy = "false";
      if (this.sideBySide) await this.replayBoth(signal);
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
  }

  private showDifferences([before, after, change]: Estimate[][], same: boolean): void {
    const rows = this.figure.querySelectorAll('[data-part="metric"]');
    this.options.metrics.forEach(({ name, column }, index) => {
      const [row, base, own, difference] = [rows[index], before?.[column], after?.[column], change?.[column]];
      if (!row || !base || !own || !difference) return;
      const [from, text] = [estimateText(name, base), estimateText(name, difference, true)];
      const means = same ? `as it stands (${from.interval})` : `→ ${estimateText(name, own).mean}`;
      const fewer = difference.n < this.options.design.replications ? `, from ${difference.n} pairs` : "";
      write(part(row, "means"), `${from.mean} ${means}`);
      write(part(row, "mean"), text.mean);
      write(part(row, "interval"), same ? "no change" : text.interval + fewer);
      // The scale is the baseline's own size, so that a trifling change looks trifling.
      const reach =
        Math.max(...[base.mean, difference.low, difference.high].map((it) => Math.abs(it ?? 0))) || 1;
      const at = (value: number | null) => `${50 + ((value ?? 0) / reach) * 46}%`;
      assign(part(row, "reach"), { x2: at(difference.mean) });
      assign(part(row, "range"), { x1: at(difference.low), x2: at(difference.high) });
      assign(part(row, "point"), { cx: at(difference.mean) });
    });
  }

  private showSummary(
    { throughput, arrivals, per, constraint, stations }: ClosedForm,
    own: Estimate[],
  ): void {
    const names = constraint.map((name) => this.labels[name]).join(" and ");
    const limit =
      constraint.length > 1 ? `The constraint is a tie: ${names}.` : `The constraint is ${names || "none"}.`;
    const unstable = Object.values(stations).some((it) => it.unstable);
    const sums = `The sums say ${rate(throughput, 1)} ${PERIODS[per]}, of ${rate(arrivals, 1)} arriving.`;
    const { counts } = this.options;
    const [done, left] = [own[counts.completed]?.mean ?? 0, own[counts.unfinished]?.mean ?? 0];
    let caution = unstable ? " A station is overloaded, so the times depend on the horizon." : "";
    if (left > MANY_UNFINISHED * (left + done)) {
      caution += ` ${decimal(left, 1)} items a run are unfinished, and the times leave them out.`;
    }
    write(part(this.figure, "summary"), `${sums} ${limit}${caution}`);
  }

  private async replayBoth(signal: AbortSignal): Promise<void> {
    const { producers } = this.page;
    const headers = [this.options.header, this.scenario()] as const;
    const record = async (header: Header) => producers.read(await producers.record(header));
    const logs = await Promise.all([record(headers[0]), record(headers[1])]);
    const layouts = await Promise.all(
      headers.map(async (it) => (await producers.layout(it, this.labels)).tall),
    );
    if (signal.aborted) return;
    const root = part(this.figure, "duet");
    const [t, playing] = this.sideBySide
      ? [this.sideBySide.clock.now(), this.sideBySide.clock.playing]
      : [0, !prefersStillness()];
    const changes = Object.entries(this.changes()).map(([name, value]) => `${name} = ${value}`);
    write(part(root, "scenario"), changes.join(", ") || "The same");
    root.hidden = false;
    if (!this.sideBySide) requestAnimationFrame(() => root.scrollIntoView({ block: "nearest" }));
    this.sideBySide?.setPlaying(false);
    this.sideBySide = new SideBySide(root, logs, layouts);
    this.sideBySide.clock.seek(t);
    this.sideBySide.setPlaying(playing);
  }

  private fail(error: unknown): void {
    if (error instanceof Cancelled) return;
    say(
      part(this.figure, "status"),
      `This did not run: ${reason(error)}. Move a slider to try again.`,
      "bad",
    );
  }
}

export function whatif(figure: HTMLElement, options: Options, page: Page): void {
  new WhatIf(figure, options, page);
}
