/** Two logs side by side, on one clock. */

import { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import type { Layout } from "../../site.ts";
import { Stage } from "../../stage/stage.ts";
import { Clock } from "../../timeline/clock.ts";
import { assign, part, prefersStillness, write } from "../../ui/dom.ts";
import { clockText } from "../../ui/format.ts";
import { offerSpeeds, TRIP_SECONDS } from "./speed-menu.ts";

/** Differences build up slowly, so it starts at a pace that shows the whole run in about this long. */
const SECONDS = 60;

export class SideBySide {
  readonly clock: Clock;
  private readonly sides: { fold: Fold; stage: Stage }[];
  private frame = 0;

  constructor(
    private readonly root: HTMLElement,
    private readonly logs: [Log, Log],
    layouts: Layout[],
  ) {
    this.clock = new Clock(Math.max(...logs.map((log) => log.model.horizon)), () => performance.now());
    this.sides = logs.map((log, index) => {
      const fold = new Fold(log);
      const stage = new Stage(fold, layouts[index] as Layout, "The model’s places, and the items in them");
      part(root, index ? "right" : "left").replaceChildren(stage.diagram.root);
      return { fold, stage };
    });
    offerSpeeds(part(root, "speed"), this.clock, logs[0].model.unit, this.clock.end / SECONDS);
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
    const trip = clock.playing && !prefersStillness() ? (TRIP_SECONDS / 2) * clock.speed : 0;
    for (const { fold, stage } of this.sides) {
      fold.seek(fold.log.countAt(now));
      stage.draw({ now, trip, ahead: 0, ease: 1 });
    }
    const [scrubber, time] = [
      part<HTMLInputElement>(root, "scrubber"),
      clockText(now, this.logs[0].model.unit, clock.end),
    ];
    Object.assign(scrubber, { valueAsNumber: now, ariaValueText: time });
    write(part(root, "time"), time);
    write(part(root, "play-label"), clock.playing ? "Pause" : "Play");
    root.closest(".figure")?.classList.toggle("playing", clock.playing);
    cancelAnimationFrame(this.frame);
    if (clock.playing) this.frame = requestAnimationFrame(() => this.draw());
  }
}
