/** Plays one span of simulated time like a short video. It knows nothing of any model. */

export interface Playhead {
  now(): number;
  /** Play on to `stop`, halt there, and call `then`. */
  run(stop: number, then: () => void): void;
  stop(): void;
  seek(t: number): void;
}

export interface Span {
  start: number;
  end: number;
}

const HOLD_MS = 1500;

export class StepPlayer {
  looping = true;
  /** It stays true while the last frame is held. */
  playing = false;
  private span: Span = { start: 0, end: 0 };
  private hold: ReturnType<typeof setTimeout> | undefined;

  /** `changed` is called when it starts or stops playing. */
  constructor(
    private readonly head: Playhead,
    private readonly changed: () => void,
  ) {}

  /** False for a span that takes no time. */
  get hasBar(): boolean {
    return this.span.end > this.span.start;
  }

  load(span: Span): void {
    this.pause();
    this.span = span;
    this.head.seek(span.start);
  }

  play(): void {
    if (!this.hasBar) return;
    if (this.head.now() >= this.span.end) this.head.seek(this.span.start);
    this.run();
  }

  pause(): void {
    clearTimeout(this.hold);
    this.playing = false;
    this.head.stop();
    this.changed();
  }

  /** It goes on playing if it was playing. */
  seek(t: number): void {
    this.head.stop();
    this.head.seek(Math.min(this.span.end, Math.max(this.span.start, t)));
    if (this.playing) this.run();
  }

  private run(): void {
    clearTimeout(this.hold);
    this.playing = true;
    this.changed();
    this.head.run(this.span.end, () => {
      this.hold = setTimeout(() => (this.looping ? this.play() : this.pause()), HOLD_MS);
    });
  }
}
