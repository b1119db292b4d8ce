/** One log on a replayer's stage and controls. It knows nothing of where the log came from. */

import type { Edge, Layout, Layouts } from "../../generated/kernel-types.ts";
import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { TRIP_SECONDS } from "../../stage/dots.ts";
import { Stage } from "../../stage/stage.ts";
import { Clock } from "../../timeline/clock.ts";
import type { Playhead } from "../../timeline/step-player.ts";
import { assign, part, write } from "../../ui/dom.ts";
import { clockText, decimal, stopwatch } from "../../ui/format.ts";
import { prefersReducedMotion } from "../../ui/viewport.ts";
import { eventText } from "./event-text.ts";
import { Journey } from "./journey.ts";

/** How long after the last trip the dots go on easing into their spots. */
const SETTLING_SECONDS = 0.3;
/** Below this width the tall layout takes over, as it does for stills in replayer.css. */
const NARROW_WIDTH = 700;

export class Playback implements Playhead {
  readonly clock: Clock;
  /** It is called when the reader has moved the clock or stopped it. */
  onRest: () => void = () => {};
  /** It is called with the time of each frame. */
  onDraw: (now: number) => void = () => {};
  private fold: Fold;
  private stage: Stage;
  private journey: Journey | undefined;
  private followed: number | undefined;
  private highlighted: string[] = [];
  private relabelled: Edge[] = [];
  private onReachingStop: (() => void) | undefined;
  /** The wall time at which the clock paused and left trips to finish by themselves. */
  private pausedAt = -Infinity;
  private drawnAt = 0;
  private nextFrame = 0;
  private readonly resizes = new ResizeObserver(() => this.refit());

  constructor(
    private readonly figure: HTMLElement,
    public log: Log,
    private readonly layouts: Layouts,
    private readonly labels: Record<string, string>,
  ) {
    this.fold = new Fold(log);
    this.clock = new Clock(log.end, () => performance.now());
    this.stage = this.newStage();
    this.resizes.observe(figure);
    this.setEnd(log.end);
    this.wireTransport();
    this.wireFollowing();
  }

  /** Returns the author's label for a name, or else the name. */
  readonly labelOfName = (name: string): string =>
    Object.hasOwn(this.labels, name) ? (this.labels[name] as string) : name;

  /** Returns the label of the place with this index. */
  readonly labelOf = (place: number): string =>
    this.log.place(place).label ?? this.labelOfName(this.log.place(place).name);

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
    this.playUntil(this.clock.end);
  }

  playUntil(stop: number, then?: () => void): void {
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
    const target = Math.min(this.log.length, Math.max(0, count));
    const isOneStepOn = target === this.fold.count + 1;
    this.fold.seek(target);
    this.clock.seek(target === 0 ? 0 : this.log.time(target - 1));
    this.pausedAt = isOneStepOn ? performance.now() : -Infinity;
    this.draw({ jump: !isOneStepOn });
    this.onRest();
  }

  /** Goes on from the same moment in another log of the same model. */
  switchTo(log: Log): void {
    this.log = log;
    this.fold = new Fold(log);
    this.fold.seekTime(this.clock.now());
    this.stage = this.newStage();
    assign(part(this.figure, "follow"), { max: log.itemCount });
    this.follow(this.followed);
  }

  /** Makes the clock and the scrubber end at another time. */
  setEnd(end: number): void {
    const { figure, clock } = this;
    const { time_unit } = this.log.catalog;
    clock.setEnd(end);
    assign(part(figure, "scrubber"), { max: end });
    write(part(figure, "start"), clockText(0, time_unit, end));
    write(part(figure, "end"), clockText(end, time_unit, end));
  }

  /** Lights these places, and scrolls the first of them into the middle. */
  highlight(places: string[]): void {
    this.highlighted = places;
    this.stage.diagram.highlight(places);
    const card = this.stage.diagram.cardElement(places[0])?.getBoundingClientRect();
    if (!card) return;
    const box = part(this.figure, "stage");
    const frame = box.getBoundingClientRect();
    box.scrollLeft += card.x + card.width / 2 - (frame.x + frame.width / 2);
  }

  /** Gives routes the labels that they have among these edges. */
  relabel(edges: Edge[]): void {
    this.relabelled = edges;
    this.stage.diagram.relabel(edges);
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

  /** Rings an item and lists its journey. A number that is no item's clears both. */
  private follow(id: number | undefined): void {
    const isItem = id !== undefined && Number.isInteger(id) && id >= 1 && id <= this.log.itemCount;
    const list = part(this.figure, "journey");
    this.followed = isItem ? id : undefined;
    this.stage.follow(this.followed);
    this.journey = isItem
      ? new Journey(list, this.log, id, this.labelOf, (count) => this.goTo(count))
      : undefined;
    list.hidden = !isItem;
    this.draw();
  }

  private fittingLayout(): Layout {
    return this.figure.clientWidth < NARROW_WIDTH ? this.layouts.tall : this.layouts.wide;
  }

  private newStage(): Stage {
    const stage = new Stage(this.fold, this.fittingLayout());
    stage.follow(this.followed);
    stage.diagram.highlight(this.highlighted);
    stage.diagram.relabel(this.relabelled);
    const box = part(this.figure, "stage");
    const { scrollLeft } = box;
    box.replaceChildren(stage.diagram.root);
    box.scrollLeft = scrollLeft;
    return stage;
  }

  private refit(): void {
    if (this.fittingLayout() === this.stage.layout) return;
    this.stage = this.newStage();
    this.draw({ jump: true });
  }

  private wireTransport(): void {
    const { figure, clock } = this;
    part(figure, "play").onclick = () => {
      if (!clock.playing) return this.play();
      this.pause();
      this.onRest();
    };
    part(figure, "back").onclick = () => this.goTo(this.fold.count - 1);
    part(figure, "forward").onclick = () => this.goTo(this.fold.count + 1);
    const scrubber = part<HTMLInputElement>(figure, "scrubber");
    scrubber.oninput = () => {
      this.seek(scrubber.valueAsNumber < clock.end ? clock.snap(scrubber.valueAsNumber) : clock.end);
      this.onRest();
    };
  }

  private wireFollowing(): void {
    const box = assign(part<HTMLInputElement>(this.figure, "follow"), { max: this.log.itemCount });
    box.value = "";
    box.oninput = () => this.follow(box.valueAsNumber);
    part(this.figure, "stage").onclick = (click) => {
      const id = this.stage.itemAt(click);
      box.value = String(id ?? "");
      this.follow(id);
    };
    this.follow(undefined);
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
    this.journey?.markCurrent(fold.count);
    this.onDraw(now);
    cancelAnimationFrame(this.nextFrame);
    if (clock.playing || isMoving) this.nextFrame = requestAnimationFrame(() => this.draw());
  }

  private drawControls(now: number): void {
    const { figure, clock, log } = this;
    const time = clockText(now, log.catalog.time_unit, clock.end);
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
    const { log, count } = this;
    const ticker = part(this.figure, "event");
    // A screen reader hears each step, but not the stream of a replay.
    ticker.ariaLive = this.clock.playing ? "off" : "polite";
    let text = `Event ${decimal(count)} of ${decimal(log.length)}`;
    if (count > 0) {
      const event = log.event(count - 1);
      const subject = event.id === 0 ? "" : `item ${log.itemName(event.id)} `;
      const copy = event.copy > 0 ? `copy ${event.copy} of ` : "";
      text += `: ${copy}${subject}${eventText(log, count - 1, this.labelOf)}`;
    }
    write(ticker, text);
  }
}

/**
 * Returns the share of the way to its spot that a dot covers in a frame of this length. A slow frame counts
 * as 50 ms.
 */
function easingAfter(ms: number): number {
  return 1 - Math.exp(-Math.min(ms, 50) / 60);
}
