/**
 * Runs `job` on each press, with the button marked busy. It stays focusable, so a keyboard user keeps their
 * place.
 */
export function onPress(button: HTMLElement, job: () => Promise<void>): void {
  button.onclick = async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    try {
      await job();
    } finally {
      button.ariaDisabled = null;
    }
  };
}
