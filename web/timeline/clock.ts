/** The replay's clock. It moves in whole ticks, so where it stands never depends on the frame rate. */

export class Clock {
  /** The simulated time in one second of playing. */
  speed = 1;
  /** The step in which it moves: a power of ten, about a millionth of the run. */
  readonly tick: number;
  private time = 0;
  /** While it plays, this has the wall time and the simulated time at which it began to. */
  private anchor: { wall: number; time: number } | undefined;
  private playedBefore = 0;
  /** The time at which playing halts. */
  stop: number;

  /** `wall` gives milliseconds. */
  constructor(
    public end: number,
    private readonly wall: () => number,
  ) {
    this.tick = 10 ** Math.max(-6, Math.floor(Math.log10(end)) - 6);
    this.stop = end;
  }

  get playing(): boolean {
    return this.anchor !== undefined;
  }

  /** The seconds that it has spent playing. */
  get played(): number {
    return this.playedBefore + (this.anchor ? (this.wall() - this.anchor.wall) / 1000 : 0);
  }

  now(): number {
    if (!this.anchor) return this.time;
    const exact = this.anchor.time + ((this.wall() - this.anchor.wall) / 1000) * this.speed;
    return Math.min(this.stop, Math.max(this.anchor.time, this.snap(exact)));
  }

  /** Returns the latest tick that is not after `t`. */
  snap(t: number): number {
    return Number((Math.floor(t / this.tick + 1e-6) * this.tick).toFixed(6));
  }

  /** Returns the present time if it is on a tick, and otherwise the tick after it. */
  nextTick(): number {
    const now = this.now();
    return this.snap(now) < now ? this.snap(now + this.tick) : this.snap(now);
  }

  play(stop = this.end): void {
    this.stop = stop;
    this.anchor ??= { wall: this.wall(), time: this.time };
  }

  pause(): void {
    this.time = this.now();
    this.playedBefore = this.played;
    this.anchor = undefined;
  }

  seek(t: number): void {
    this.whilePaused(() => {
      this.time = Math.min(this.end, Math.max(0, t));
    });
  }

  /** Moves the end, and keeps the tick. If it was to play to the end, it still is. */
  setEnd(end: number): void {
    this.stop = this.stop === this.end ? end : Math.min(this.stop, end);
    this.end = end;
    if (this.now() > end) this.seek(end);
  }

  setSpeed(speed: number): void {
    this.whilePaused(() => {
      this.speed = speed;
    });
  }

  private whilePaused(change: () => void): void {
    const wasPlaying = this.playing;
    this.pause();
    change();
    if (wasPlaying) this.play(this.stop);
  }
}
