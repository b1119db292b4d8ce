/** Plays a film in a film figure, in place of its still. */

import type { Bytes } from "../../log/hash.ts";
import { part, write } from "../../ui/dom.ts";
import { prefersReducedMotion } from "../../ui/viewport.ts";
import { WebpFrames } from "./webp-frames.ts";

export class FilmPlayer {
  private film: WebpFrames | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly slider: HTMLInputElement;

  constructor(private readonly figure: HTMLElement) {
    this.slider = part(figure, "frame");
    this.slider.oninput = () => {
      this.pause();
      this.film?.show(this.slider.valueAsNumber);
    };
  }

  get isLoaded(): boolean {
    return this.film !== undefined;
  }

  /**
   * Rejects unless the bytes are an animated WebP. With reduced motion it waits on the first frame, and plays
   * once.
   */
  async load(webp: Bytes): Promise<void> {
    const canvas = part<HTMLCanvasElement>(this.figure, "canvas");
    const film = await WebpFrames.open(webp, canvas);
    this.film?.close();
    this.film = film;
    part(this.figure, "still").hidden = true;
    canvas.hidden = false;
    this.slider.hidden = false;
    this.pause();
    this.show(0);
    if (!prefersReducedMotion()) this.toggle();
  }

  toggle(): void {
    if (this.timer !== undefined) {
      this.pause();
      return;
    }
    this.showPlaying(true);
    this.advance();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.film) this.showPlaying(false);
  }

  private advance(): void {
    const { frames, index } = this.film as WebpFrames;
    const next = (index + 1) % frames.length;
    this.timer = setTimeout(() => {
      this.show(next);
      if (next === frames.length - 1 && prefersReducedMotion()) this.pause();
      else this.advance();
    }, frames[index]?.milliseconds);
  }

  private show(index: number): void {
    this.film?.show(index);
    this.slider.valueAsNumber = index;
  }

  private showPlaying(playing: boolean): void {
    this.figure.classList.toggle("playing", playing);
    write(part(this.figure, "play-label"), playing ? "Pause" : "Play");
  }
}
