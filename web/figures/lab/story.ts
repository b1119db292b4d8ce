/** A lab's guided story: which step is open, and the bar of the step player. */

import type { StoryStep } from "../../generated/page-types.ts";
import { type Playhead, StepPlayer } from "../../timeline/step-player.ts";
import { assign, html, part, write } from "../../ui/dom.ts";
import { pauseWhileHeld } from "../../ui/held-thumb.ts";
import { prefersReducedMotion } from "../../ui/viewport.ts";

/** What a story asks of its lab. */
export interface StoryHost {
  playhead: Playhead;
  /** Returns the latest tick that is not after `t`. */
  snap(t: number): number;
  /** Puts a step's run on the stage, and returns whether it is there. */
  enter(step: StoryStep, index: number): Promise<boolean>;
  /** Stops at the event with this index and picks out its item and its route. With none, it lets them go. */
  pickOut(event: number | undefined): void;
  leave(): void;
}

const MARK_PITCH = 26;

export class Story {
  private index: number | undefined;
  /** The position of the mark that the reader has pressed. */
  private pickedMark: number | undefined;
  private readonly player: StepPlayer;
  private readonly scrubber: HTMLInputElement;
  private readonly stepButtons: HTMLElement[];
  private readonly texts: HTMLElement[];
  private isVisible = true;
  /** Whether it is to play on when it comes back into view. */
  private playsWhenVisible = false;

  constructor(
    private readonly root: HTMLElement,
    private readonly steps: StoryStep[],
    private readonly lab: StoryHost,
  ) {
    const play = part(root, "step-play");
    const loop = part<HTMLInputElement>(root, "loop");
    const player = new StepPlayer(lab.playhead, () => {
      root.classList.toggle("rolling", player.playing);
      if (player.playing) this.pickOut(undefined);
      play.ariaLabel = player.playing ? "Pause this step" : "Play this step";
    });
    this.player = player;
    this.scrubber = part(root, "step-scrubber");
    this.stepButtons = [...root.querySelectorAll<HTMLElement>("[data-step]")];
    this.texts = [...root.querySelectorAll<HTMLElement>(".step")];
    for (const [index, button] of this.stepButtons.entries()) button.onclick = () => this.open(index);
    for (const text of this.texts) {
      for (const [position, item] of text.querySelectorAll<HTMLElement>("[data-mark]").entries()) {
        item.onclick = ({ target }) => (target as Element).closest("a, button") || this.pickOut(position);
      }
    }
    pauseWhileHeld(this.scrubber, {
      isPlaying: () => player.playing,
      pause: () => player.pause(),
      play: () => player.play(),
    });
    play.onclick = () => (player.playing ? player.pause() : player.play());
    loop.onchange = () => {
      player.looping = loop.checked;
    };
    this.scrubber.oninput = () => {
      const { valueAsNumber: t, max } = this.scrubber;
      this.pickOut(undefined);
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
    this.pickOut(undefined);
    this.markOpenStep(index);
    if (!(await this.lab.enter(step, index)) || this.index !== index) return;
    assign(this.scrubber, { min: step.start, max: step.end });
    this.player.load(step);
    part(this.root, "step-bar").hidden = !this.player.hasBar;
    let earliest = "0%";
    part(this.root, "step-marks").replaceChildren(
      ...step.marks.map((t, position) => {
        const mark = html(
          "button",
          { type: "button", "aria-label": `Go to event ${position + 1}` },
          String(position + 1),
        );
        // Marks that are close in time stand side by side.
        const own = `${((t - step.start) / (step.end - step.start)) * 100}%`;
        const latest = `100% - ${MARK_PITCH * (step.marks.length - 1 - position)}px`;
        mark.style.left = `clamp(${earliest}, ${own}, ${latest})`;
        earliest = `${mark.style.left} + ${MARK_PITCH}px`;
        mark.onclick = () => this.pickOut(position);
        return mark;
      }),
    );
    this.update(step.start, 0);
    this.playsWhenVisible = !prefersReducedMotion();
    this.setVisible(this.isVisible);
  }

  close(): void {
    this.player.pause();
    this.playsWhenVisible = false;
    this.pickOut(undefined);
    this.markOpenStep(undefined);
  }

  setVisible(isVisible: boolean): void {
    this.isVisible = isVisible;
    if (isVisible && this.playsWhenVisible) this.player.play();
    this.playsWhenVisible = !isVisible && (this.playsWhenVisible || this.player.playing);
    if (this.playsWhenVisible) this.player.pause();
  }

  /** Follows the clock: moves the bar, and lights the explanations that are among the first `count` events. */
  update(now: number, count: number): void {
    const step = this.steps[this.index ?? -1];
    const text = this.texts[this.index ?? -1];
    if (!step || !text) return;
    this.scrubber.valueAsNumber = now;
    for (const list of [text.querySelectorAll("[data-mark]"), part(this.root, "step-marks").children]) {
      for (const [position, item] of [...list].entries()) {
        item.classList.toggle("reached", count > (step.events[position] ?? 0));
        item.classList.toggle("picked", position === this.pickedMark);
      }
    }
  }

  private pickOut(position: number | undefined): void {
    if (position === undefined && this.pickedMark === undefined) return;
    this.pickedMark = position;
    if (position !== undefined) {
      this.player.pause();
      this.playsWhenVisible = false;
    }
    this.lab.pickOut(this.steps[this.index ?? -1]?.events[position ?? -1]);
  }

  private leave(): void {
    this.close();
    this.lab.leave();
  }

  private markOpenStep(index: number | undefined): void {
    this.index = index;
    this.root.classList.toggle("open", index !== undefined);
    for (const [position, button] of this.stepButtons.entries())
      button.ariaCurrent = position === index ? "step" : null;
    for (const [position, text] of this.texts.entries()) text.classList.toggle("current", position === index);
    const isLast = index === this.steps.length - 1;
    write(part(this.root, "next"), isLast ? "Your turn" : "Next step");
    part(this.root, "leave").hidden = isLast;
  }
}
