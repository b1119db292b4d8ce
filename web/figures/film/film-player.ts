/** Plays a reel in a film figure, in place of its still. */

import type { Bytes } from "../../log/hash.ts";
import { part, prefersStillness, write } from "../../ui/dom.ts";
import { WebpFrames } from "./webp-frames.ts";

export class FilmPlayer {
  private reel: WebpFrames | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly slider: HTMLInputElement;

  constructor(private readonly figure: HTMLElement) {
    this.slider = part(figure, "frame");
    this.slider.oninput = () => {
      this.pause();
      this.reel?.show(this.slider.valueAsNumber);
    };
  }

  get loaded(): boolean {
    return this.reel !== undefined;
  }

  /** With reduced motion it waits on the first frame, and later plays only once. */
  async load(webp: Bytes): Promise<void> {
    const canvas = part<HTMLCanvasElement>(this.figure, "canvas");
    const reel = await WebpFrames.open(webp, canvas);
    this.reel?.close();
    this.reel = reel;
    part(this.figure, "still").hidden = true;
    canvas.hidden = this.slider.hidden = false;
    this.pause();
    this.show(0);
    if (!prefersStillness()) this.toggle();
  }

  toggle(): void {
    if (this.timer !== undefined) {
      this.pause();
      return;
    }
    this.mark(true);
    this.advance();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.reel) this.mark(false);
  }

  private advance(): void {
    const { frames, index } = this.reel as WebpFrames;
    const next = (index + 1) % frames.length;
    this.timer = setTimeout(() => {
      this.show(next);
      if (next === frames.length - 1 && prefersStillness()) this.pause();
      else this.advance();
    }, frames[index]?.milliseconds);
  }

  private show(index: number): void {
    this.reel?.show(index);
    this.slider.valueAsNumber = index;
  }

  private mark(playing: boolean): void {
    this.figure.classList.toggle("playing", playing);
    write(part(this.figure, "play-label"), playing ? "Pause" : "Play");
  }
}
