/** While a replayer shows a file of the reader's, nothing that the author wrote about their own run is shown. */

import type { Log } from "../../log/log.ts";
import { button, html } from "../../ui/dom.ts";
import { capitalised } from "../../ui/format.ts";

export class ReadersFile {
  /** The author's caption, for as long as it is set aside. */
  private authorsCaption: Node[] | undefined;

  constructor(private readonly figure: HTMLElement) {}

  /** Replaces the caption and the warnings with the file's own, and offers to undo that. */
  show(name: string, { header }: Log, putBack: () => void): void {
    const { figure } = this;
    this.clear();
    for (const warning of this.warnings()) warning.hidden = true;
    const brought = (header.warnings ?? []).map(({ message }) =>
      html("p", { class: "warning of-file" }, capitalised(message)),
    );
    figure.querySelector(".panel")?.append(...brought);
    const undo = button("Put back the original", putBack, { class: "of-file live", "data-part": "put-back" });
    figure.querySelector(".bar.top > :first-child")?.after(undo);
    const caption = figure.querySelector("figcaption");
    this.authorsCaption = [...(caption?.childNodes ?? [])];
    caption?.replaceChildren(`This is your file ${name}, and not the run that the article describes.`);
  }

  /** Brings back what the author wrote. */
  clear(): void {
    for (const brought of this.figure.querySelectorAll(".of-file")) brought.remove();
    for (const warning of this.warnings()) warning.hidden = false;
    if (this.authorsCaption) this.figure.querySelector("figcaption")?.replaceChildren(...this.authorsCaption);
    this.authorsCaption = undefined;
  }

  private warnings(): NodeListOf<HTMLElement> {
    return this.figure.querySelectorAll(".warning");
  }
}
