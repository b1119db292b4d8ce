/** One log on a replayer's stage and controls. It knows nothing of where the log came from. */

import type { Layouts } from "../../generated/kernel-types.ts";
import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { fittingLayout } from "../../stage/diagram.ts";
import { TRIP_SECONDS } from "../../stage/dots.ts";
import { Stage } from "../../stage/stage.ts";
import { StageTools } from "../../stage/stage-tools.ts";
import { Clock } from "../../timeline/clock.ts";
import type { Playhead } from "../../timeline/step-player.ts";
import type { ClockFace } from "../../ui/clock-text.ts";
import { assign, html, optionalPart, part, write } from "../../ui/dom.ts";
import { decimal, stopwatch } from "../../ui/format.ts";
import { pauseWhileHeld } from "../../ui/held-thumb.ts";
import { prefersReducedMotion } from "../../ui/viewport.ts";
import { eventText, placeText } from "./event-text.ts";
import { Following } from "./following.ts";
import { Picking } from "./picking.ts";
import { type Presentation, Wording } from "./wording.ts";

/** How long after the last trip the dots go on easing into their spots. */
const SETTLING_SECONDS = 0.3;
/** A wide layout that is wider than this makes its figure wider than the others. */
const BROAD_WIDTH = 990;
/** On a stage that is drawn smaller than this, a press means a place and not an item, even if it just misses. */
const SMALL_SCALE = 0.6;
const FINGER_RADIUS = 14;

export class Playback implements Playhead {
  readonly clock: Clock;
  readonly following: Following;
  readonly picking: Picking;
  readonly tools: StageTools;
  wording: Wording;
  face: ClockFace;
  /** It is called when the reader has moved the clock, started it or stopped it, or looks elsewhere. */
  onChange: () => void = () => {};
  /** It is called when it has played to the end. */
  onFinish: () => void = () => {};
  /** It is called with the time of each frame. */
  onDraw: (now: number) => void = () => {};
  /** The items that are outlined, from the next log on. */
  published: ReadonlySet<number> = new Set();
  stage: Stage;
  private fold: Fold;
  private highlighted: string[] = [];
  private relabelled: Record<string, string> = {};
  private onReachingStop: (() => void) | undefined;
  /** The wall time at which the clock paused and left trips to finish by themselves. */
  private pausedAt = -Infinity;
  private drawnAt = 0;
  private nextFrame = 0;
  private readonly resizes = new ResizeObserver(() => this.refit());

  constructor(
    private readonly figure: HTMLElement,
    public log: Log,
    public layouts: Layouts,
    presentation: Presentation,
  ) {
    this.fold = new Fold(log);
    this.wording = new Wording(log, presentation);
    this.face = this.wording.clock(log.end);
    this.clock = new Clock(log.end, () => performance.now());
    this.picking = new Picking(log, this.wording, (name) => {
      this.tools.picked = name;
      this.stage.diagram.mark([name ?? ""], "picked");
      this.draw();
      this.onChange();
    });
    this.picking.finder.onchange = () => this.tools.showPicked();
    this.tools = new StageTools(figure, part(figure, "stage"), this.picking.finder);
    this.tools.onChange = () => this.onChange();
    this.following = new Following(figure, this, () => {
      this.stage.follow(this.following.item);
      this.draw();
      this.onChange();
    });
    write(optionalPart(figure, "title"), presentation.title);
    this.stage = this.newStage();
    this.resizes.observe(figure);
    this.setEnd(log.end);
    this.wireTransport();
    part(figure, "stage").onclick = (click) => this.pick(click);
  }

  /** How many events have been applied. */
  get count(): number {
    return this.fold.count;
  }

  now(): number {
    return this.clock.now();
  }

  /** Plays to the end. If it is there already, it starts again. */
  play(): void {
    if (this.clock.now() >= this.clock.end) this.clock.seek(0);
    this.playUntil(this.clock.end, () => this.onFinish());
  }

  playUntil(stop: number, then: () => void): void {
    this.onReachingStop = then;
    this.clock.play(stop);
    this.draw();
  }

  pause(): void {
    if (!this.clock.playing) return;
    this.clock.pause();
    this.fold.seekTime(this.clock.now());
    this.pausedAt = performance.now();
    this.draw();
  }

  seek(t: number): void {
    this.clock.seek(t);
    this.fold.seekTime(this.clock.now());
    this.pausedAt = -Infinity;
    this.draw({ jump: true });
  }

  /** Pauses just after the first `count` events, even among several at one instant. */
  goTo(count: number): void {
    this.pause();
    if (this.picking.name) this.picking.pick(undefined);
    const target = Math.min(this.log.length, Math.max(0, count));
    const isOneStepOn = target === this.toldAfter(this.count, 1);
    this.fold.seek(target);
    this.clock.seek(target === 0 ? 0 : this.log.time(target - 1));
    this.pausedAt = isOneStepOn ? performance.now() : -Infinity;
    this.draw({ jump: !isOneStepOn });
    this.onChange();
  }

  /** Goes on from the same moment in another log of the same model. */
  switchTo(log: Log, layouts: Layouts): void {
    this.log = log;
    this.layouts = layouts;
    this.wording = new Wording(log, this.wording.presentation);
    this.fold = new Fold(log);
    this.fold.seekTime(this.clock.now());
    this.following.show(this.following.item);
    this.stage = this.newStage();
    this.draw();
  }

  /** Makes the clock and the scrubber end at another time. */
  setEnd(end: number): void {
    this.clock.setEnd(end);
    this.face = this.wording.clock(end);
    assign(part(this.figure, "scrubber"), { max: end });
    write(optionalPart(this.figure, "start"), this.face.text(0));
    write(optionalPart(this.figure, "end"), this.face.text(end));
  }

  /** Lights these places and no others. An enlarged stage pans to the first of them. */
  highlight(places: string[]): void {
    this.highlighted = places;
    this.stage.diagram.mark(places, "lit");
    const [first] = this.stage.diagram.elementsOf(places);
    if (first) this.tools.keepInView(first);
  }

  /** Gives routes other labels, which are by the names at their ends. */
  relabel(labels: Record<string, string>): void {
    this.relabelled = labels;
    this.stage.diagram.relabel(labels);
  }

  /** Returns another stage of the same log, in its wide layout and with a fold of its own, to be saved. */
  spareStage(): { stage: Stage; fold: Fold } {
    const fold = new Fold(this.log);
    const stage = this.dressed(new Stage(fold, this.layouts.wide, this.wording.items));
    stage.diagram.hideRoutesBelow(this.tools.fewestMoves);
    fold.seek(this.count);
    return { stage, fold };
  }

  /** Returns how many servers a limited station has now, or how many units a resource has. */
  serversOf(station: string): number {
    return this.fold.at(this.log.catalog.places.findIndex(({ name }) => name === station)).servers ?? 0;
  }

  /** Stops drawing for good. */
  close(): void {
    cancelAnimationFrame(this.nextFrame);
    this.resizes.disconnect();
  }

  private dressed(stage: Stage): Stage {
    stage.follow(this.following.item);
    stage.published = this.published;
    stage.diagram.mark(this.highlighted, "lit");
    stage.diagram.mark([this.picking.name ?? ""], "picked");
    stage.diagram.relabel(this.relabelled);
    return stage;
  }

  private newStage(): Stage {
    const { figure, layouts } = this;
    const box = part(figure, "stage");
    figure.querySelector(".bar.top")?.classList.toggle("broad", layouts.wide.width > BROAD_WIDTH);
    const marks = layouts.legend.map(({ kind, text }) => html("li", { "data-mark": kind }, text));
    optionalPart(figure, "legend")?.replaceChildren(...marks);
    const stage = this.dressed(
      new Stage(this.fold, fittingLayout(layouts, box.offsetWidth), this.wording.items),
    );
    const { scrollLeft, scrollTop } = box;
    box.replaceChildren(stage.diagram.root);
    this.tools.attach(stage.diagram);
    box.scrollTo(scrollLeft, scrollTop);
    return stage;
  }

  private refit(): void {
    if (fittingLayout(this.layouts, part(this.figure, "stage").offsetWidth) === this.stage.layout) return;
    this.stage = this.newStage();
    this.draw({ jump: true });
  }

  private wireTransport(): void {
    const { figure, clock } = this;
    part(figure, "play").onclick = () => {
      if (clock.playing) this.pause();
      else this.play();
      this.onChange();
    };
    part(figure, "back").onclick = () => this.goTo(this.toldAfter(this.toldAfter(this.count + 1, -1), -1));
    part(figure, "forward").onclick = () => this.goTo(this.toldAfter(this.count, 1));
    const scrubber = part<HTMLInputElement>(figure, "scrubber");
    pauseWhileHeld(scrubber, {
      isPlaying: () => clock.playing,
      pause: () => this.pause(),
      play: () => {
        this.play();
        this.onChange();
      },
    });
    scrubber.oninput = () => {
      this.seek(scrubber.valueAsNumber < clock.end ? clock.snap(scrubber.valueAsNumber) : clock.end);
      this.onChange();
    };
  }

  /** Returns the next count of events, forwards or backwards, whose last event is told, or else either end. */
  private toldAfter(count: number, direction: 1 | -1): number {
    let next = count + direction;
    while (next > 0 && next <= this.log.length && !this.wording.isTold(next - 1)) next += direction;
    return Math.min(this.log.length, Math.max(0, next));
  }

  /** A click on an item follows it, and one on a card picks that place. */
  private pick(click: MouseEvent): void {
    const { stage, picking, tools } = this;
    if (tools.hasDragged) return;
    const isSmall = tools.scale < SMALL_SCALE;
    const name = stage.diagram.placeAt(click, isSmall ? FINGER_RADIUS : 0);
    const item = isSmall && name ? undefined : stage.itemAt(click);
    // The second click of a double click zooms, and leaves the place picked.
    const isLetGo = name === picking.name && click.detail < 2;
    picking.pick(item === undefined && !isLetGo ? name : undefined);
    if (item !== this.following.item) this.following.pick(item);
  }

  /**
   * Draws the present state, and keeps drawing while anything moves. With `jump`, dots do not ease to their
   * spots.
   */
  private draw({ jump = false } = {}): void {
    const { clock, fold } = this;
    const wall = performance.now();
    const now = clock.now();
    if (clock.playing) {
      fold.seekTime(now);
      if (now >= clock.stop) {
        this.pause();
        this.onReachingStop?.();
        return;
      }
    }
    const secondsPaused = clock.playing ? 0 : (wall - this.pausedAt) / 1000;
    const isMoving = !prefersReducedMotion() && secondsPaused < TRIP_SECONDS + SETTLING_SECONDS;
    this.stage.draw({
      now,
      tripTime: isMoving ? TRIP_SECONDS * clock.speed : 0,
      timeAhead: isMoving ? secondsPaused * clock.speed : 0,
      easing: isMoving && !jump ? easingAfter(wall - this.drawnAt) : 1,
    });
    this.drawnAt = wall;
    this.drawControls(now);
    this.drawTicker();
    this.following.markCurrent(fold.count);
    if (this.stage.halo && !this.picking.name) this.tools.keepInView(this.stage.halo);
    this.onDraw(now);
    cancelAnimationFrame(this.nextFrame);
    if (clock.playing || isMoving) this.nextFrame = requestAnimationFrame(() => this.draw());
  }

  private drawControls(now: number): void {
    const { figure, clock } = this;
    const time = this.face.text(now);
    write(part(figure, "time"), time);
    write(part(figure, "wall"), stopwatch(clock.played));
    write(part(figure, "play-label"), clock.playing ? "Pause" : "Play");
    figure.classList.toggle("playing", clock.playing);
    const scrubber = part<HTMLInputElement>(figure, "scrubber");
    scrubber.valueAsNumber = now;
    scrubber.ariaValueText = time;
    const x = `${(now / clock.end) * 100}%`;
    assign(part(figure, "cursor"), { x1: x, x2: x });
  }

  private drawTicker(): void {
    const { log, wording } = this;
    const count = this.toldAfter(this.count + 1, -1);
    const ticker = part(this.figure, "event");
    // A screen reader hears each step, but not the stream of a replay.
    ticker.ariaLive = this.clock.playing ? "off" : "polite";
    let text = `Event ${decimal(count)} of ${decimal(log.length)}`;
    if (count > 0) {
      const event = log.event(count - 1);
      const subject = event.id === 0 ? "" : `${wording.item} ${wording.idOf(event.id)} `;
      const copy = event.copy > 0 ? `copy ${event.copy} of ` : "";
      text += `: ${copy}${subject}${eventText(log, count - 1, wording)}`;
    }
    const { place } = this.picking;
    write(ticker, place === undefined ? text : placeText(this.fold, place, wording));
  }
}

/**
 * Returns the share of the way to its spot that a dot covers in a frame of this length. A slow frame counts
 * as 50 ms.
 */
function easingAfter(ms: number): number {
  return 1 - Math.exp(-Math.min(ms, 50) / 60);
}
