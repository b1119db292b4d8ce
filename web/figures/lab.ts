/** The lab figure: a story, and then free play. It is a script of its own, loaded only where there is one. */

import type { Action, FigureOptions, LabOptions, ModelInfo, StoryStep } from "../generated/page-types.ts";
import { actionsText, parseActions, routeKey } from "../log/actions.ts";
import type { PageContext } from "../page-context.ts";
import { ActionHistory, MOST_ACTIONS } from "../timeline/action-history.ts";
import { Address, copyLink } from "../ui/address.ts";
import { button, html, optionalPart, part, write } from "../ui/dom.ts";
import { hasLinkNotice, showLinkNotice } from "../ui/link-notice.ts";
import { NO_MOMENT } from "../ui/moment-keys.ts";
import { showStatus } from "../ui/status.ts";
import { watchVisibility } from "../ui/viewport.ts";
import { Acting, actionFailure } from "./lab/acting.ts";
import { drawActionMarks } from "./lab/action-marks.ts";
import { type Branch, runBranch, showBranchSource } from "./lab/branch.ts";
import { BranchChart } from "./lab/branch-chart.ts";
import { ControlLock } from "./lab/control-lock.ts";
import { Published } from "./lab/published.ts";
import { frameStep, scrollToStep } from "./lab/step-framing.ts";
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
  private shown: Branch;
  private published: Published;
  private readonly acting: Acting;
  /** Whether the reader has had a hand in the branch of free play. */
  private hasActed = false;
  /** The reader's own branch and their time in it, which are kept while they look at the story. */
  private setAside: { actions: readonly Action[]; t: number } | undefined;
  private step: StoryStep | undefined;
  /** The places that the open step, or one of its marks, is about. */
  private lit: string[] = [];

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
    this.shown = original;
    this.published = new Published(original.log, playback.wording);
    this.acting = new Acting(figure, options.header, playback, this.history, this.lock, (action, before) => {
      this.hasActed = true;
      this.chart.chooseEffect(before, String(action.args[0]));
      this.updateAddress();
    });
    const updateShares = routeShareUpdater(playback, page.producers);
    playback.onDraw = (now) => {
      updateShares(now);
      this.acting.updateControls();
      this.chart.showCountsAt(now);
      this.story?.update(now, playback.count);
      write(optionalPart(figure, "step-time"), playback.face.text(now));
      const tally = this.published.tally(playback.count);
      write(part(figure, "tally"), tally);
      part(figure, "tally").hidden = !tally;
    };
    playback.onChange = () => this.updateAddress();
    playback.onFinish = () => this.updateAddress();
    part(figure, "scrubber").addEventListener("input", () => showStatus(part(figure, "status"), ""));
    this.wireTools();
    this.show(original);
    new ResizeObserver(() => this.frameStep()).observe(part(figure, "controls"));
    watchVisibility(figure, (isVisible) => {
      this.story?.setVisible(isVisible);
      if (!isVisible && !this.lock.isLocked) playback.pause();
    });
  }

  /** Begins where the address says, or else with the story. */
  async open(): Promise<void> {
    const [linkedActions, step] = [this.address.get("do"), this.address.get("step")];
    const moment = linkedMoment(this.address);
    if (this.story && (linkedActions === null || step !== null)) {
      try {
        if (linkedActions !== null)
          this.setAside = { actions: parseActions(linkedActions), t: Number(moment.t) || 0 };
      } catch (error) {
        this.showNotice(actionFailure("The link’s actions cannot be kept", error));
      }
      const index = Number(step) - 1;
      if (step !== null && !this.options.steps[index])
        this.showNotice(`The story has no step “${step}”. This is its first.`);
      await this.story.open(this.options.steps[index] ? index : 0);
      return;
    }
    this.story?.close();
    this.startFreePlay();
    if (linkedActions === null) return;
    try {
      const actions = parseActions(linkedActions);
      if (actions.length > MOST_ACTIONS) throw new Error(`a page takes up to ${MOST_ACTIONS} actions`);
      await this.history.overwrite(actions);
      this.hasActed = true;
    } catch (error) {
      return this.showNotice(
        `${actionFailure("The link’s actions cannot be run", error)} This is the original run instead.`,
      );
    }
    const faults = goToMoment(this.playback, moment);
    if (faults.length > 0) this.showNotice(faults.join(" "));
  }

  private showNotice(text: string): void {
    const showSource = () => showBranchSource(this.figure, this.shown, this.options);
    showLinkNotice(this.figure, text, [], showSource);
    showSource();
  }

  private newStory(): Story {
    return new Story(part(this.figure, "story"), this.options.steps, {
      playhead: this.playback,
      snap: (t) => this.playback.clock.snap(t),
      enter: (step, index) => this.enterStep(step, index),
      pickOut: (event) => this.pickOut(event),
      leave: async () => {
        this.startFreePlay();
        await this.returnToOwnBranch();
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
    if (!this.lock.isLocked && this.hasActed)
      this.setAside = { actions: this.history.actions, t: this.playback.now() };
    this.acting.setLocked(true);
    write(part(this.figure, "leave"), this.setAside ? "Back to your branch" : "Free play");
    const hasRun = await this.attempt("This step cannot be run", () => this.history.overwrite(actions));
    if (!hasRun || !this.lock.isLocked) return false;
    this.setPace(step.end > step.start ? (step.end - step.start) / step.seconds : this.pace);
    this.chart.choose(step.highlight);
    this.chart.narrowTo(step.end > step.start ? step : undefined);
    this.step = step;
    this.light(step.highlight);
    // A link opens at its step, unless that would scroll away the notice of what is wrong with it.
    const isLinkedTo = this.address.get("step") !== null && !hasLinkNotice(this.figure);
    if (!isOpening || isLinkedTo) scrollToStep(this.figure);
    const kept = this.setAside && actionsText(this.setAside.actions);
    if (!isOpening)
      this.address.set({ step: String(index + 1), do: kept, ...NO_MOMENT, t: this.setAside?.t.toString() });
    return true;
  }

  private light(places: string[]): void {
    this.lit = places;
    this.playback.highlight(places);
    this.frameStep();
  }

  private frameStep(): void {
    if (this.step) frameStep(this.figure, this.playback.stage.diagram, this.lit);
  }

  private pickOut(index: number | undefined): void {
    const { playback } = this;
    const { log } = playback;
    const event = index === undefined ? undefined : log.event(index);
    const ends = [event?.from ?? [], event?.place ?? []].flat().map((place) => log.place(place).name);
    if (index !== undefined) playback.goTo(index + 1);
    playback.following.pick(event?.id || undefined);
    playback.stage.diagram.lightRoute(routeKey(ends[0] ?? "", ends[1] ?? ""));
    this.light([...ends, ...(this.step?.highlight ?? [])]);
    if (event) scrollToStep(this.figure);
  }

  /** Brings back the branch that the reader had made before they looked at the story, if they had made one. */
  private async returnToOwnBranch(): Promise<void> {
    const own = this.setAside;
    const story = { actions: this.history.actions, t: this.playback.now() };
    this.setAside = undefined;
    this.hasActed = false;
    if (!own || !(await this.attempt("Your branch cannot be run", () => this.history.overwrite(own.actions))))
      return;
    this.hasActed = true;
    this.playback.seek(own.t);
    const status = part(this.figure, "status");
    showStatus(status, "This is your own branch, as you left it.");
    const fromStory = button("Go on from the story instead", async () => {
      await this.attempt("The story cannot be run", () => this.history.replace(story.actions));
      this.playback.seek(story.t);
      showStatus(status, "Undo brings your own branch back.");
      this.updateAddress();
    });
    status.append(" ", fromStory);
  }

  private startFreePlay(): void {
    this.acting.setLocked(false);
    this.step = undefined;
    this.chart.narrowTo(undefined);
    this.light([]);
    this.setPace(this.playback.clock.end / this.options.seconds);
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
    this.published = new Published(branch.log, playback.wording);
    playback.published = this.published.ids;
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

  private wireTools(): void {
    const { figure, history } = this;
    const speed = part<HTMLSelectElement>(figure, "speed");
    speed.replaceChildren(...SPEED_FACTORS.map((value) => html("option", { value }, `${value}×`)));
    speed.value = "1";
    speed.title = "";
    speed.onchange = () => this.setPace(this.pace);
    part(figure, "undo").onclick = async () => {
      await this.attempt("That cannot be undone", () => history.undo());
      this.hasActed = true;
      if (!history.canUndo) part(figure, "restart").focus();
      this.updateAddress();
    };
    part(figure, "restart").onclick = async () => {
      this.playback.seek(0);
      await this.attempt("The lab cannot start over", () =>
        history.replace(this.options.header.actions ?? []),
      );
      this.hasActed = false;
      this.updateAddress();
    };
    part(figure, "share").onclick = () => {
      if (!this.lock.isLocked) this.playback.pause();
      this.updateAddress();
      copyLink(this.address, figure, this.lock.isLocked ? "step" : "moment");
    };
    part(figure, "stage").addEventListener("click", (click) => {
      if (this.playback.tools.hasDragged) return;
      const { diagram } = this.playback.stage;
      this.chart.choose([diagram.placeAt(click) ?? []].flat());
      this.acting.menu.open(click, diagram);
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
