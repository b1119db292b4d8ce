/** A lab's guided story: which step is open, and the bar of the step player. */

import { type Playhead, type Span, StepPlayer } from "../../timeline/step-player.ts";
import { assign, html, part, prefersStillness, write } from "../../ui/dom.ts";

export interface Step extends Span {
  /** The times of its explained events. */
  marks: number[];
  highlight: string[];
  /** How many of the story's actions have been taken once it has begun. */
  actions: number;
  seconds: number;
  sha256: string;
}

/** What a story asks of its lab. */
export interface StoryHost {
  head: Playhead;
  /** The latest tick that is not after `t`. */
  snap(t: number): number;
  /** Put a step's run on the stage. False when that failed. */
  enter(step: Step, index: number): Promise<boolean>;
  leave(): void;
}

export class Story {
  private index: number | undefined;
  private readonly player: StepPlayer;
  private readonly scrubber: HTMLInputElement;
  private readonly stops: HTMLElement[];
  private readonly texts: HTMLElement[];
  private visible = true;
  /** Whether it is to play on when it comes back into view. */
  private suspended = false;

  constructor(
    private readonly root: HTMLElement,
    private readonly steps: Step[],
    private readonly lab: StoryHost,
  ) {
    const [play, loop] = [part(root, "step-play"), part<HTMLInputElement>(root, "loop")];
    const player = new StepPlayer(lab.head, () => {
      root.classList.toggle("rolling", player.playing);
      play.ariaLabel = player.playing ? "Pause this step" : "Play this step";
    });
    this.player = player;
    this.scrubber = part(root, "step-scrubber");
    this.stops = [...root.querySelectorAll<HTMLElement>("[data-step]")];
    this.texts = [...root.querySelectorAll<HTMLElement>(".step")];
    for (const [index, stop] of this.stops.entries()) stop.onclick = () => this.open(index);
    play.onclick = () => (player.playing ? player.pause() : player.play());
    loop.onchange = () => {
      player.looping = loop.checked;
    };
    this.scrubber.oninput = () => {
      const { valueAsNumber: t, max } = this.scrubber;
      player.seek(t < Number(max) ? lab.snap(t) : Number(max));
    };
    part(root, "leave").onclick = () => this.leave();
    part(root, "next").onclick = () => {
      const next = (this.index ?? 0) + 1;
      if (next < steps.length) return this.open(next);
      player.seek(Infinity);
      return this.leave();
    };
  }

  async open(index: number): Promise<void> {
    const step = this.steps[index];
    if (!step) return;
    this.player.pause();
    this.mark(index);
    if (!(await this.lab.enter(step, index)) || this.index !== index) return;
    assign(this.scrubber, { min: step.start, max: step.end });
    this.player.load(step);
    part(this.root, "step-bar").hidden = !this.player.hasBar;
    part(this.root, "step-marks").replaceChildren(
      ...step.marks.map((t, n) => {
        const mark = html("button", { type: "button", "aria-label": `Go to event ${n + 1}` }, String(n + 1));
        mark.style.left = `${((t - step.start) / (step.end - step.start)) * 100}%`;
        mark.onclick = () => this.player.seek(t);
        return mark;
      }),
    );
    this.update(step.start);
    this.suspended = !prefersStillness();
    this.seen(this.visible);
  }

  close(): void {
    this.player.pause();
    this.suspended = false;
    this.mark(undefined);
  }

  seen(visible: boolean): void {
    this.visible = visible;
    if (visible && this.suspended) this.player.play();
    this.suspended = !visible && (this.suspended || this.player.playing);
    if (this.suspended) this.player.pause();
  }

  /** Follow the clock: move the bar, and light the explanations of the events that have happened. */
  update(now: number): void {
    const [step, text] = [this.steps[this.index ?? -1], this.texts[this.index ?? -1]];
    if (!step || !text) return;
    this.scrubber.valueAsNumber = now;
    for (const list of [text.querySelectorAll("[data-mark]"), part(this.root, "step-marks").children]) {
      for (const [n, item] of [...list].entries())
        item.classList.toggle("reached", now >= (step.marks[n] ?? 0));
    }
  }

  private leave(): void {
    this.close();
    this.lab.leave();
  }

  private mark(index: number | undefined): void {
    this.index = index;
    this.root.classList.toggle("open", index !== undefined);
    for (const [n, stop] of this.stops.entries()) stop.ariaCurrent = n === index ? "step" : null;
    for (const [n, text] of this.texts.entries()) text.classList.toggle("current", n === index);
    const last = index === this.steps.length - 1;
    write(part(this.root, "next"), last ? "Your turn" : "Next step");
    part(this.root, "leave").hidden = last;
  }
}
