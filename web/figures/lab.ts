/** The lab figure: a story, and then free play. It is a script of its own, loaded only where there is one. */

import { type Action, actionsText, inForceAt, parseActions } from "../log/actions.ts";
import type { Bytes } from "../log/hash.ts";
import type { Header } from "../log/header.ts";
import type { Log } from "../log/log.ts";
import type { Layouts, Page } from "../site.ts";
import { ActionHistory, MOST_ACTIONS } from "../timeline/action-history.ts";
import { recorded } from "../timeline/action-recorder.ts";
import { Address, copyLink } from "../ui/address.ts";
import { html, part, save, say, watchView, write } from "../ui/dom.ts";
import { reason } from "../ui/format.ts";
import { BranchChart, markActions } from "./lab/branch-chart.ts";
import { ControlLock } from "./lab/control-lock.ts";
import { type Simulation, wireLabControls } from "./lab/lab-controls.ts";
import { type Step, Story } from "./lab/story.ts";
import { Playback } from "./replay/playback.ts";
import { followShares } from "./replay/route-shares.ts";

interface Options {
  model: string;
  prefix: string;
  /** Of the original run. */
  header: Header;
  sha256: string;
  layouts: Layouts;
  story: Action[];
  steps: Step[];
  /** How long free play takes over the whole run at 1×. */
  seconds: number;
}

interface Branch {
  log: Log;
  bytes: Bytes;
  sha256: string;
}

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];

async function run({ header }: Options, page: Page, actions: readonly Action[]): Promise<Branch> {
  const { actions: _, ...plain } = header;
  const bytes = await page.producers.record(actions.length ? { ...plain, actions: [...actions] } : plain);
  return { log: await page.producers.read(bytes), bytes, sha256: await page.producers.hash(bytes) };
}

class Lab {
  private readonly address: Address;
  private readonly lock: ControlLock;
  private readonly playback: Playback;
  private readonly timeline: ActionHistory<Branch>;
  private readonly branches: BranchChart;
  private readonly story: Story | undefined;
  /** Simulated time in one second at 1×. */
  private pace = 1;

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    page: Page,
    original: Branch,
  ) {
    const labels = page.site.models[options.model]?.labels ?? {};
    const playback = new Playback(figure, original.log, options.layouts, labels);
    this.playback = playback;
    this.address = new Address(options.prefix);
    this.lock = new ControlLock(figure);
    this.branches = new BranchChart(figure, original.log, playback.label);
    this.timeline = new ActionHistory(
      options.header.actions ?? [],
      (actions) => run(options, page, actions),
      (branch) => this.show(branch),
    );
    this.story = options.steps.length > 0 ? this.newStory() : undefined;
    const simulation: Simulation = {
      now: () => playback.clock.nextTick(),
      inForce: () =>
        inForceAt({ ...options.header, actions: [...this.timeline.actions] }, playback.clock.nextTick()),
      servers: (station) => playback.serversOf(station),
    };
    const updateControls = wireLabControls(
      part(figure, "deck"),
      recorded(simulation, (action) => this.act(action)),
    );
    const updateShares = followShares(playback, page.producers);
    playback.onDraw = (now) => {
      updateShares(now);
      updateControls();
      this.branches.read(now);
      this.story?.update(now);
    };
    playback.onRest = () => {
      say(part(figure, "status"), "");
      this.remember();
    };
    this.wireTools();
    this.show(original);
    watchView(figure, (visible) => {
      this.story?.seen(visible);
      if (!visible && !this.lock.held) playback.stop();
    });
  }

  /** Begin where the address says, or else with the story. */
  async open(): Promise<void> {
    const [text, t, step] = ["do", "t", "step"].map((key) => this.address.get(key));
    if (text === null && this.story) {
      return this.story.open(this.options.steps[Number(step) - 1] ? Number(step) - 1 : 0);
    }
    this.story?.close();
    this.free();
    if (typeof text !== "string") return;
    await this.attempt("The link’s actions cannot be run", async () => {
      const actions = parseActions(text);
      if (actions.length > MOST_ACTIONS) throw new Error(`a page takes up to ${MOST_ACTIONS} actions`);
      await this.timeline.swap(actions);
    });
    this.playback.seek(Number(t) || 0);
  }

  private newStory(): Story {
    const { figure, options, playback } = this;
    return new Story(part(figure, "story"), options.steps, {
      head: playback,
      snap: (t) => playback.clock.snap(t),
      enter: async (step, index) => {
        const first = !figure.classList.contains("loaded");
        const actions = options.story.slice(0, step.actions);
        // Undo brings back what the reader had made before going to the story.
        const change = first || this.lock.held ? "swap" : "replace";
        this.lock.set(true);
        if (!(await this.attempt("This step cannot be run", () => this.timeline[change](actions))))
          return false;
        if (!this.lock.held) return false;
        this.setPace(step.end > step.start ? (step.end - step.start) / step.seconds : this.pace);
        playback.highlight(step.highlight);
        this.branches.choose(step.highlight);
        if (!first) this.address.set({ step: String(index + 1), do: undefined, t: undefined });
        return true;
      },
      leave: () => {
        this.free();
        this.remember();
        part(figure, "play").focus({ preventScroll: true });
      },
    });
  }

  private free(): void {
    this.lock.set(false);
    this.playback.highlight([]);
    this.setPace(this.playback.clock.end / this.options.seconds);
  }

  private async act(action: Action): Promise<void> {
    if (this.lock.held) return;
    if (this.playback.now() < action.at) this.playback.seek(action.at);
    await this.attempt("That cannot be done", () => {
      if (action.at >= this.playback.clock.end) throw new Error("the run is over; rewind it first");
      return this.timeline.act(action);
    });
    this.remember();
  }

  private async attempt(failure: string, job: () => Promise<void>): Promise<boolean> {
    const status = part(this.figure, "status");
    try {
      await job();
      say(status, "");
      return true;
    } catch (error) {
      say(status, `${failure}: ${reason(error).replace(/^header: (action \d+: header: )?/, "")}.`, "bad");
      return false;
    }
  }

  private show({ log, bytes, sha256 }: Branch): void {
    const { figure, options, playback } = this;
    const actions = log.header.actions ?? [];
    playback.show(log);
    this.branches.show(log);
    markActions(part(figure, "action-marks"), log, playback.named, (t) => {
      playback.seek(t);
      this.remember();
    });
    this.lock.rest(part(figure, "undo"), !this.timeline.canUndo);
    const built = [
      { actions: options.header.actions?.length ?? 0, sha256: options.sha256 },
      ...options.steps,
    ].find((it) => actionsText(options.story.slice(0, it.actions)) === actionsText(actions));
    const matches = built?.sha256 === sha256;
    const count = `${actions.length} ${actions.length === 1 ? "action" : "actions"}`;
    write(part(figure, "source"), `Rust kernel · seed ${log.header.seed} · ${count}`);
    write(part(figure, "hash"), sha256.slice(0, 8));
    say(
      part(figure, "verdict"),
      built ? (matches ? "match" : "mismatch") : "",
      matches ? "good" : built && "bad",
    );
    const name = `${options.model}-${sha256.slice(0, 8)}`;
    part(figure, "save").onclick = () => save(bytes, `${name}.json`);
    part(figure, "save-actions").onclick = () => save(`${JSON.stringify(actions)}\n`, `${name}-actions.json`);
  }

  private wireTools(): void {
    const { figure, timeline } = this;
    const speed = part<HTMLSelectElement>(figure, "speed");
    speed.replaceChildren(...SPEEDS.map((value) => html("option", { value }, `${value}×`)));
    Object.assign(speed, { value: 1, title: "", onchange: () => this.setPace(this.pace) });
    part(figure, "undo").onclick = async () => {
      await this.attempt("That cannot be undone", () => timeline.undo());
      if (!timeline.canUndo) part(figure, "restart").focus();
      this.remember();
    };
    part(figure, "restart").onclick = async () => {
      await this.attempt("The lab cannot start over", () =>
        timeline.replace(this.options.header.actions ?? []),
      );
      this.playback.seek(0);
      this.remember();
    };
    part(figure, "share").onclick = () => {
      this.remember();
      copyLink(this.address, figure, this.lock.held ? "step" : "moment");
    };
    part(figure, "stage").addEventListener("click", ({ target }) => {
      const place = (target as Element).closest<SVGElement>("[data-place]")?.dataset.place;
      this.branches.choose(place ? [place] : []);
    });
  }

  private setPace(pace: number): void {
    this.pace = pace;
    this.playback.clock.setSpeed(pace * Number(part<HTMLSelectElement>(this.figure, "speed").value));
  }

  private remember(): void {
    if (this.lock.held) return;
    this.address.set({
      do: actionsText(this.timeline.actions),
      t: String(this.playback.now()),
      step: undefined,
    });
  }
}

export async function lab(figure: HTMLElement, options: Options, page: Page): Promise<void> {
  const original = await run(options, page, options.header.actions ?? []);
  await new Lab(figure, options, page, original).open();
  part<HTMLFieldSetElement>(figure, "controls").disabled = false;
  figure.classList.add("loaded");
}
