/** Two logs side by side, on one clock. */

import type { Layout, TimeUnit } from "../../generated/kernel-types.ts";
import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { TRIP_SECONDS } from "../../stage/dots.ts";
import { Stage } from "../../stage/stage.ts";
import { Clock } from "../../timeline/clock.ts";
import { assign, part, write } from "../../ui/dom.ts";
import { clockText } from "../../ui/format.ts";
import { prefersReducedMotion } from "../../ui/viewport.ts";
import { offerSpeeds } from "./speed-menu.ts";

/** Differences build up slowly, so it starts at a pace that shows the whole run in about this long. */
const SECONDS_FOR_THE_RUN = 60;

export interface Side {
  log: Log;
  layout: Layout;
}

export class SideBySide {
  readonly clock: Clock;
  private readonly unit: TimeUnit;
  private readonly sides: { fold: Fold; stage: Stage }[];
  private nextFrame = 0;

  constructor(
    private readonly root: HTMLElement,
    left: Side,
    right: Side,
  ) {
    this.clock = new Clock(Math.max(left.log.end, right.log.end), () => performance.now());
    this.unit = left.log.catalog.time_unit;
    this.sides = Object.entries({ left, right }).map(([name, { log, layout }]) => {
      const fold = new Fold(log);
      const stage = new Stage(fold, layout);
      part(root, name).replaceChildren(stage.diagram.root);
      return { fold, stage };
    });
    offerSpeeds(part(root, "speed"), this.clock, this.unit, this.clock.end / SECONDS_FOR_THE_RUN);
    part(root, "play").onclick = () => this.setPlaying(!this.clock.playing);
    const scrubber = assign(part<HTMLInputElement>(root, "scrubber"), { max: this.clock.end });
    scrubber.oninput = () => {
      this.clock.seek(scrubber.valueAsNumber);
      this.draw();
    };
  }

  setPlaying(playing: boolean): void {
    if (playing && this.clock.now() >= this.clock.end) this.clock.seek(0);
    if (playing) this.clock.play();
    else this.clock.pause();
    this.draw();
  }

  private draw(): void {
    const { clock, root } = this;
    const now = clock.now();
    if (now >= clock.end) clock.pause();
    const tripTime = clock.playing && !prefersReducedMotion() ? (TRIP_SECONDS / 2) * clock.speed : 0;
    for (const { fold, stage } of this.sides) {
      fold.seekTime(now);
      stage.draw({ now, tripTime, timeAhead: 0, easing: 1 });
    }
    const time = clockText(now, this.unit, clock.end);
    const scrubber = part<HTMLInputElement>(root, "scrubber");
    scrubber.valueAsNumber = now;
    scrubber.ariaValueText = time;
    write(part(root, "time"), time);
    write(part(root, "play-label"), clock.playing ? "Pause" : "Play");
    root.closest(".figure")?.classList.toggle("playing", clock.playing);
    cancelAnimationFrame(this.nextFrame);
    if (clock.playing) this.nextFrame = requestAnimationFrame(() => this.draw());
  }
}
