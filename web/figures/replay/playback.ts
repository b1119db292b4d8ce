/** One log on a replayer's stage and controls. It knows nothing of where the log came from. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import type { Layout, Layouts } from "../../site.ts";
import { Stage } from "../../stage/stage.ts";
import { Clock } from "../../timeline/clock.ts";
import type { Playhead } from "../../timeline/step-player.ts";
import { assign, part, prefersStillness, write } from "../../ui/dom.ts";
import { clockText, decimal, stopwatch } from "../../ui/format.ts";
import { describe, Journey } from "./journey.ts";
import { TRIP_SECONDS } from "./speed-menu.ts";

/** Below this width the tall layout takes over, as it does for stills in replayer.css. */
const NARROW = 700;

export class Playback implements Playhead {
  readonly clock: Clock;
  /** Called when the reader has moved the clock or stopped it. */
  onRest: () => void = () => {};
  onDraw: (now: number) => void = () => {};
  private fold: Fold;
  private lit: string[] = [];
  private shares: Layout["edges"] = [];
  /** Called when playing reaches its stop. */
  private arrived: (() => void) | undefined;
  private stage: Stage;
  private journey: Journey | undefined;
  /** When trips began to run on by themselves, with the clock paused. */
  private restedAt = -Infinity;
  private drawnAt = 0;
  private frame = 0;
  private readonly resizes = new ResizeObserver(() => this.refit());

  constructor(
    private readonly figure: HTMLElement,
    public log: Log,
    private readonly layouts: Layouts,
    private readonly labels: Record<string, string>,
  ) {
    this.fold = new Fold(log);
    this.clock = new Clock(log.model.horizon, () => performance.now());
    this.stage = this.newStage();
    this.resizes.observe(figure);
    const { unit, horizon } = log.model;
    write(part(figure, "start"), clockText(0, unit, horizon));
    write(part(figure, "end"), clockText(horizon, unit, horizon));
    this.wireTransport();
    this.wireFollowing();
  }

  readonly named = (name: string): string =>
    Object.hasOwn(this.labels, name) ? (this.labels[name] as string) : name;

  readonly label = (place: number): string =>
    this.log.place(place).label ?? this.named(this.log.place(place).name);

  /** How many events have been applied. */
  get count(): number {
    return this.fold.count;
  }

  play(): void {
    if (this.clock.now() >= this.clock.end) this.clock.seek(0);
    this.run(this.clock.end);
  }

  now(): number {
    return this.clock.now();
  }

  run(stop: number, then?: () => void): void {
    this.arrived = then;
    this.clock.play(stop);
    this.draw();
  }

  stop(): void {
    if (!this.clock.playing) return;
    this.clock.pause();
    this.fold.seek(this.log.countAt(this.clock.now()));
    this.restedAt = performance.now();
    this.draw();
  }

  seek(t: number): void {
    this.clock.seek(t);
    this.fold.seek(this.log.countAt(this.clock.now()));
    this.restedAt = -Infinity;
    this.draw(true);
  }

  /** Pause just after the first `count` events, even among several at one instant. */
  goTo(count: number): void {
    this.stop();
    const target = Math.min(this.log.length, Math.max(0, count));
    const forward = target === this.fold.count + 1;
    this.fold.seek(target);
    this.clock.seek(target === 0 ? 0 : this.log.time(target - 1));
    this.restedAt = forward ? performance.now() : -Infinity;
    this.draw(!forward);
    this.onRest();
  }

  follow(id: number | undefined): void {
    const known = id !== undefined && Number.isInteger(id) && id >= 1 && id <= this.log.items;
    const list = part(this.figure, "journey");
    this.stage.followed = known ? id : undefined;
    this.journey = known
      ? new Journey(list, this.log, id, this.label, (count) => this.goTo(count))
      : undefined;
    list.hidden = !known;
    this.draw();
  }

  /** Go on from the same moment in another log of the same model. */
  show(log: Log): void {
    this.log = log;
    this.fold = new Fold(log);
    this.fold.seek(log.countAt(this.clock.now()));
    this.stage = Object.assign(this.newStage(), { followed: this.stage.followed });
    assign(part(this.figure, "follow"), { max: log.items });
    this.follow(this.stage.followed);
  }

  highlight(places: string[]): void {
    this.lit = places;
    this.stage.diagram.light(places);
    const box = part(this.figure, "stage");
    const first = this.stage.diagram.cards.find(({ card }) => card.name === places[0])?.group;
    const [card, frame] = [first?.getBoundingClientRect(), box.getBoundingClientRect()];
    if (card) box.scrollLeft += card.x + card.width / 2 - (frame.x + frame.width / 2);
  }

  relabel(edges: Layout["edges"]): void {
    this.shares = edges;
    this.stage.diagram.relabel(edges);
  }

  serversOf(station: string): number {
    return this.fold.at(this.log.model.places.findIndex(({ name }) => name === station)).servers;
  }

  close(): void {
    cancelAnimationFrame(this.frame);
    this.resizes.disconnect();
  }

  private layout() {
    return this.figure.clientWidth < NARROW ? this.layouts.tall : this.layouts.wide;
  }

  private newStage(): Stage {
    const stage = new Stage(this.fold, this.layout(), "The model’s places, and the items in them");
    stage.diagram.light(this.lit);
    stage.diagram.relabel(this.shares);
    const box = part(this.figure, "stage");
    const { scrollLeft } = box;
    box.replaceChildren(stage.diagram.root);
    box.scrollLeft = scrollLeft;
    return stage;
  }

  private refit(): void {
    if (this.layout() === this.stage.diagram.layout) return;
    this.stage = Object.assign(this.newStage(), { followed: this.stage.followed });
    this.draw(true);
  }

  private wireTransport(): void {
    const { figure, clock } = this;
    part(figure, "play").onclick = () => {
      if (!clock.playing) return this.play();
      this.stop();
      this.onRest();
    };
    part(figure, "back").onclick = () => this.goTo(this.fold.count - 1);
    part(figure, "forward").onclick = () => this.goTo(this.fold.count + 1);
    const scrubber = assign(part<HTMLInputElement>(figure, "scrubber"), { max: clock.end });
    scrubber.oninput = () => {
      this.seek(scrubber.valueAsNumber < clock.end ? clock.snap(scrubber.valueAsNumber) : clock.end);
      this.onRest();
    };
  }

  private wireFollowing(): void {
    const box = assign(part<HTMLInputElement>(this.figure, "follow"), { max: this.log.items });
    box.value = "";
    box.oninput = () => this.follow(box.valueAsNumber);
    part(this.figure, "stage").onclick = (event) => {
      const id = this.stage.itemAt(event);
      box.value = String(id ?? "");
      this.follow(id);
    };
    this.follow(undefined);
  }

  /** Draw the present state, and keep drawing for as long as anything moves. */
  private draw(jump = false): void {
    const { clock, fold, log } = this;
    const wall = performance.now();
    const now = clock.now();
    if (clock.playing) {
      fold.seek(log.countAt(now));
      if (now >= clock.stop) {
        this.stop();
        this.arrived?.();
        return;
      }
    }
    const rested = clock.playing ? 0 : (wall - this.restedAt) / 1000;
    const moving = !prefersStillness() && rested < TRIP_SECONDS + 0.3;
    this.stage.draw({
      now,
      trip: moving ? TRIP_SECONDS * clock.speed : 0,
      ahead: moving ? rested * clock.speed : 0,
      ease: moving && !jump ? 1 - Math.exp(-Math.min(wall - this.drawnAt, 50) / 60) : 1,
    });
    this.drawnAt = wall;
    this.drawControls(now);
    this.journey?.mark(fold.count);
    this.onDraw(now);
    cancelAnimationFrame(this.frame);
    if (clock.playing || moving) this.frame = requestAnimationFrame(() => this.draw());
  }

  private drawControls(now: number): void {
    const { figure, clock, fold, log } = this;
    const time = clockText(now, log.model.unit, clock.end);
    write(part(figure, "time"), time);
    write(part(figure, "wall"), stopwatch(clock.played));
    write(part(figure, "play-label"), clock.playing ? "Pause" : "Play");
    figure.classList.toggle("playing", clock.playing);
    const scrubber = part<HTMLInputElement>(figure, "scrubber");
    scrubber.valueAsNumber = now;
    scrubber.ariaValueText = time;
    const x = `${(now / clock.end) * 100}%`;
    assign(part(figure, "cursor"), { x1: x, x2: x });

    const ticker = part(figure, "event");
    // A screen reader hears each step, but not the stream of a replay.
    ticker.ariaLive = clock.playing ? "off" : "polite";
    const event = fold.count > 0 ? log.event(fold.count - 1) : undefined;
    const what = event
      ? `: ${event.id ? `item ${log.itemName(event.id)} ` : ""}${describe(event, this.label)}`
      : "";
    write(ticker, `Event ${decimal(fold.count)} of ${decimal(log.length)}${what}`);
  }
}
