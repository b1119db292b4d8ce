/** Plays one span of simulated time like a short video. It knows nothing of any model. */

export interface Playhead {
  now(): number;
  /** Plays on to `stop`, halts there, and calls `then`. */
  playUntil(stop: number, then: () => void): void;
  pause(): void;
  seek(t: number): void;
}

export interface Span {
  start: number;
  end: number;
}

/** How long the last frame is held before the span repeats. */
const HOLD_MS = 1500;

export class StepPlayer {
  looping = true;
  /** It stays true while the last frame is held. */
  playing = false;
  private span: Span = { start: 0, end: 0 };
  private holdTimer: ReturnType<typeof setTimeout> | undefined;

  /** `onChange` is called when it starts or stops playing. */
  constructor(
    private readonly playhead: Playhead,
    private readonly onChange: () => void,
  ) {}

  /** A span that takes no time has no bar to drag. */
  get hasBar(): boolean {
    return this.span.end > this.span.start;
  }

  load(span: Span): void {
    this.pause();
    this.span = span;
    this.playhead.seek(span.start);
  }

  play(): void {
    if (!this.hasBar) return;
    if (this.playhead.now() >= this.span.end) this.playhead.seek(this.span.start);
    this.playToEnd();
  }

  pause(): void {
    clearTimeout(this.holdTimer);
    this.playing = false;
    this.playhead.pause();
    this.onChange();
  }

  /** It goes on playing if it was playing. */
  seek(t: number): void {
    this.playhead.pause();
    this.playhead.seek(Math.min(this.span.end, Math.max(this.span.start, t)));
    if (this.playing) this.playToEnd();
  }

  private playToEnd(): void {
    clearTimeout(this.holdTimer);
    this.playing = true;
    this.onChange();
    this.playhead.playUntil(this.span.end, () => {
      this.holdTimer = setTimeout(() => (this.looping ? this.play() : this.pause()), HOLD_MS);
    });
  }
}
