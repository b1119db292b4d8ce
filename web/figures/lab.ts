/** The lab figure: a story, and then free play. It is a script of its own, loaded only where there is one. */

import { problemOf } from "../errors.ts";
import type { Action, FigureOptions, LabOptions, ModelInfo, StoryStep } from "../generated/page-types.ts";
import { actionsText, inForceAt, parseActions } from "../log/actions.ts";
import type { PageContext } from "../page-context.ts";
import { ActionHistory, MOST_ACTIONS } from "../timeline/action-history.ts";
import { withRecordedActions } from "../timeline/action-recorder.ts";
import { Address, copyLink } from "../ui/address.ts";
import { html, part } from "../ui/dom.ts";
import { clearLinkNotice, showLinkNotice } from "../ui/link-notice.ts";
import { NO_MOMENT } from "../ui/moment-keys.ts";
import { showStatus } from "../ui/status.ts";
import { watchVisibility } from "../ui/viewport.ts";
import { drawActionMarks } from "./lab/action-marks.ts";
import { type Branch, runBranch, showBranchSource } from "./lab/branch.ts";
import { BranchChart } from "./lab/branch-chart.ts";
import { ControlLock } from "./lab/control-lock.ts";
import { type Simulation, wireLabControls } from "./lab/lab-controls.ts";
import { Story } from "./lab/story.ts";
import { goToMoment, linkedMoment, momentKeys } from "./replay/linked-moment.ts";
import { addPictureTools } from "./replay/picture-tools.ts";
import { Playback } from "./replay/playback.ts";
import { routeShareUpdater } from "./replay/route-shares.ts";

type Options = FigureOptions & LabOptions;

const SPEED_FACTORS = [0.25, 0.5, 1, 2, 4, 8, 16];

/** Starts a lab. Rejects if the kernel does not load, or cannot run the original. */
export async function lab(figure: HTMLElement, options: Options, page: PageContext): Promise<void> {
  const original = await runBranch(options, options.header.actions ?? [], page);
  await new Lab(figure, options, page, original).open();
  part<HTMLFieldSetElement>(figure, "controls").disabled = false;
  figure.classList.add("loaded");
}

class Lab {
  private readonly address: Address;
  private readonly lock: ControlLock;
  private readonly playback: Playback;
  private readonly history: ActionHistory<Branch>;
  private readonly chart: BranchChart;
  private readonly story: Story | undefined;
  /** The simulated time in one second at 1×. */
  private pace = 1;
  private shown: Branch | undefined;

  constructor(
    private readonly figure: HTMLElement,
    private readonly options: Options,
    page: PageContext,
    private readonly original: Branch,
  ) {
    const playback = new Playback(
      figure,
      original.log,
      original.layouts,
      page.site.models[options.model] as ModelInfo,
    );
    addPictureTools(figure, page, () => playback);
    this.playback = playback;
    this.address = new Address(options.prefix);
    this.lock = new ControlLock(figure);
    this.chart = new BranchChart(figure, original.log, playback.wording);
    this.history = new ActionHistory(
      options.header.actions ?? [],
      (actions) => runBranch(options, actions, page, original),
      (branch) => this.show(branch),
    );
    this.story = options.steps.length > 0 ? this.newStory() : undefined;
    const updateControls = this.wireActionControls();
    const updateShares = routeShareUpdater(playback, page.producers);
    playback.onDraw = (now) => {
      updateShares(now);
      updateControls();
      this.chart.showCountsAt(now);
      this.story?.update(now);
    };
    playback.onChange = () => this.updateAddress();
    playback.onFinish = () => this.updateAddress();
    part(figure, "scrubber").addEventListener("input", () => showStatus(part(figure, "status"), ""));
    this.wireTools();
    this.show(original);
    watchVisibility(figure, (isVisible) => {
      this.story?.setVisible(isVisible);
      if (!isVisible && !this.lock.isLocked) playback.pause();
    });
  }

  /** Begins where the address says, or else with the story. */
  async open(): Promise<void> {
    const [linkedActions, step] = [this.address.get("do"), this.address.get("step")];
    const moment = linkedMoment(this.address);
    if (linkedActions === null && this.story) {
      const index = Number(step) - 1;
      await this.story.open(this.options.steps[index] ? index : 0);
      if (step !== null && !this.options.steps[index])
        this.showNotice(`The story has no step “${step}”. This is its first.`);
      return;
    }
    this.story?.close();
    this.startFreePlay();
    if (linkedActions === null) return;
    try {
      const actions = parseActions(linkedActions);
      if (actions.length > MOST_ACTIONS) throw new Error(`a page takes up to ${MOST_ACTIONS} actions`);
      await this.history.overwrite(actions);
    } catch (error) {
      return this.showNotice(
        `${actionFailure("The link’s actions cannot be run", error)} This is the original run instead.`,
      );
    }
    const faults = goToMoment(this.playback, moment);
    if (faults.length > 0) this.showNotice(faults.join(" "));
  }

  private showNotice(text: string): void {
    const showSource = () => showBranchSource(this.figure, this.shown ?? this.original, this.options);
    showLinkNotice(this.figure, text, [], showSource);
    showSource();
  }

  private newStory(): Story {
    return new Story(part(this.figure, "story"), this.options.steps, {
      playhead: this.playback,
      snap: (t) => this.playback.clock.snap(t),
      enter: (step, index) => this.enterStep(step, index),
      leave: () => {
        this.startFreePlay();
        this.updateAddress();
        part(this.figure, "play").focus({ preventScroll: true });
      },
    });
  }

  /**
   * Puts a step's run on the stage. Returns false if that failed, or the reader has left the story meanwhile.
   */
  private async enterStep(step: StoryStep, index: number): Promise<boolean> {
    const isOpening = !this.figure.classList.contains("loaded");
    const actions = this.options.story.slice(0, step.actions);
    // Undo brings back what the reader had made before going to the story.
    const comesFromFreePlay = !isOpening && !this.lock.isLocked;
    this.lock.setLocked(true);
    const hasRun = await this.attempt("This step cannot be run", () =>
      comesFromFreePlay ? this.history.replace(actions) : this.history.overwrite(actions),
    );
    if (!hasRun || !this.lock.isLocked) return false;
    this.setPace(step.end > step.start ? (step.end - step.start) / step.seconds : this.pace);
    this.playback.highlight(step.highlight);
    this.chart.choose(step.highlight);
    if (!isOpening)
      this.address.set({
        step: String(index + 1),
        do: undefined,
        ...NO_MOMENT,
      });
    return true;
  }

  private startFreePlay(): void {
    this.lock.setLocked(false);
    this.playback.highlight([]);
    this.setPace(this.playback.clock.end / this.options.seconds);
  }

  private async act(action: Action): Promise<void> {
    if (this.lock.isLocked) return;
    clearLinkNotice(this.figure);
    if (this.playback.now() < action.at) this.playback.seek(action.at);
    await this.attempt("That cannot be done", () => {
      if (action.at >= this.playback.clock.end) throw new Error("the run is over; rewind it first");
      return this.history.add(action);
    });
    this.updateAddress();
  }

  /** Returns whether a job succeeded. If it did not, the status says what failed and why. */
  private async attempt(whatFailed: string, job: () => Promise<void>): Promise<boolean> {
    const status = part(this.figure, "status");
    try {
      await job();
      showStatus(status, "");
      return true;
    } catch (error) {
      showStatus(status, actionFailure(whatFailed, error), "bad");
      return false;
    }
  }

  private show(branch: Branch): void {
    const { figure, playback } = this;
    // Runs that stop when they are empty end at different times, and the clock must reach the last.
    const lastAction = branch.log.header.actions?.at(-1)?.at ?? 0;
    const end = Math.max(
      this.original.log.end,
      branch.log.end,
      lastAction,
      this.options.steps.at(-1)?.end ?? 0,
    );
    playback.setEnd(end);
    playback.switchTo(branch.log, branch.layouts);
    this.chart.show(branch.log, end);
    drawActionMarks(part(figure, "action-marks"), branch.log, end, playback.wording, (t) => {
      playback.seek(t);
      this.updateAddress();
    });
    this.lock.setUnavailable(part(figure, "undo"), !this.history.canUndo);
    this.shown = branch;
    showBranchSource(figure, branch, this.options);
  }

  /** Returns a function that brings the controls up to date. */
  private wireActionControls(): () => void {
    const { playback, history, options } = this;
    const simulation: Simulation = {
      now: () => playback.clock.nextTick(),
      inForce: () =>
        inForceAt({ ...options.header, actions: [...history.actions] }, playback.clock.nextTick()),
      servers: (station) => playback.serversOf(station),
    };
    const recorded = withRecordedActions(simulation, (action) => this.act(action));
    return wireLabControls(part(this.figure, "deck"), recorded);
  }

  private wireTools(): void {
    const { figure, history } = this;
    const speed = part<HTMLSelectElement>(figure, "speed");
    speed.replaceChildren(...SPEED_FACTORS.map((value) => html("option", { value }, `${value}×`)));
    speed.value = "1";
    speed.title = "";
    speed.onchange = () => this.setPace(this.pace);
    part(figure, "undo").onclick = async () => {
      await this.attempt("That cannot be undone", () => history.undo());
      if (!history.canUndo) part(figure, "restart").focus();
      this.updateAddress();
    };
    part(figure, "restart").onclick = async () => {
      await this.attempt("The lab cannot start over", () =>
        history.replace(this.options.header.actions ?? []),
      );
      this.playback.seek(0);
      this.updateAddress();
    };
    part(figure, "share").onclick = () => {
      if (!this.lock.isLocked) this.playback.pause();
      this.updateAddress();
      copyLink(this.address, figure, this.lock.isLocked ? "step" : "moment");
    };
    part(figure, "stage").addEventListener("click", ({ target }) => {
      const place = (target as Element).closest<SVGElement>("[data-place]")?.dataset.place;
      if (place) this.chart.choose([place]);
    });
  }

  private setPace(pace: number): void {
    this.pace = pace;
    this.playback.clock.setSpeed(pace * Number(part<HTMLSelectElement>(this.figure, "speed").value));
  }

  private updateAddress(): void {
    if (this.lock.isLocked) return;
    this.address.set({
      do: actionsText(this.history.actions),
      ...momentKeys(this.playback),
      step: undefined,
    });
  }
}

/** A problem with an action is within the header and then the action's number. A reader sees neither. */
function actionFailure(whatFailed: string, error: unknown): string {
  const { within, message } = problemOf(error);
  return `${[whatFailed, ...within.slice(2), message].join(": ")}.`;
}
