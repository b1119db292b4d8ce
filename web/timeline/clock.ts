/** The replay's clock. It moves in whole ticks, so where it stands never depends on the frame rate. */

export class Clock {
  /** Simulated time units in one second of playing. */
  speed = 1;
  /** The step in which it moves: a power of ten, about a millionth of the run. */
  readonly tick: number;
  private time = 0;
  private anchor: { wall: number; time: number } | undefined;
  private playedBefore = 0;
  /** Where playing halts. */
  stop: number;

  /** `wall` gives milliseconds. */
  constructor(
    readonly end: number,
    private readonly wall: () => number,
  ) {
    this.tick = 10 ** Math.max(-6, Math.floor(Math.log10(end)) - 6);
    this.stop = end;
  }

  get playing(): boolean {
    return this.anchor !== undefined;
  }

  /** Seconds spent playing. */
  get played(): number {
    return this.playedBefore + (this.anchor ? (this.wall() - this.anchor.wall) / 1000 : 0);
  }

  now(): number {
    if (!this.anchor) return this.time;
    const exact = this.anchor.time + ((this.wall() - this.anchor.wall) / 1000) * this.speed;
    return Math.min(this.stop, Math.max(this.anchor.time, this.snap(exact)));
  }

  /** The latest tick that is not after `t`. */
  snap(t: number): number {
    return Number((Math.floor(t / this.tick + 1e-6) * this.tick).toFixed(6));
  }

  /** The present time if it is on a tick, and otherwise the tick after it. */
  nextTick(): number {
    const now = this.now();
    return this.snap(now) < now ? this.snap(now + this.tick) : this.snap(now);
  }

  play(stop = this.end): void {
    this.stop = stop;
    this.anchor ??= { wall: this.wall(), time: this.time };
  }

  pause(): void {
    [this.time, this.playedBefore] = [this.now(), this.played];
    this.anchor = undefined;
  }

  seek(t: number): void {
    this.whilePaused(() => {
      this.time = Math.min(this.end, Math.max(0, t));
    });
  }

  setSpeed(speed: number): void {
    this.whilePaused(() => {
      this.speed = speed;
    });
  }

  private whilePaused(change: () => void): void {
    const resume = this.playing;
    this.pause();
    change();
    if (resume) this.play(this.stop);
  }
}
