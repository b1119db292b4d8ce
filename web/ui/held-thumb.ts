/** Holding the thumb of a scrubber holds time. */

interface Player {
  isPlaying(): boolean;
  pause(): void;
  play(): void;
}

/** Pauses a player for as long as a pointer is down on its scrubber, unless that is let go at its end. */
export function pauseWhileHeld(scrubber: HTMLInputElement, player: Player): void {
  scrubber.onpointerdown = () => {
    if (!player.isPlaying()) return;
    player.pause();
    const listening = new AbortController();
    const release = () => {
      listening.abort();
      if (scrubber.valueAsNumber < Number(scrubber.max)) player.play();
    };
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, release, { signal: listening.signal });
  };
}
