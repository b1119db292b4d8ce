/** A lab's terminal, which takes the actions of its controls as typed commands. */

import { messageOf } from "../../errors.ts";
import type { ActionName, Recorded } from "../../timeline/action-recorder.ts";
import { button, find, html, part } from "../../ui/dom.ts";
import { type Command, completions, parseCommand, usageOf, wordsOf } from "./commands.ts";

/** What came of an action, in a sentence or two. */
export interface Outcome {
  isDone: boolean;
  text: string;
}

const MOST_LINES = 200;
const OPPOSITES: Partial<Record<ActionName, ActionName>> = { crash: "restore", unbind: "bind" };

export class Terminal {
  private readonly commands: Command[];
  private readonly input: HTMLInputElement;
  private readonly lines: HTMLElement;
  /** The lines that were entered, the latest last. */
  private readonly history: string[] = [];
  /** How many lines back the arrow keys have gone, and what had been typed before they did. */
  private recalled = { steps: 0, draft: "" };

  constructor(
    private readonly root: HTMLElement,
    deck: HTMLElement,
    private readonly simulation: Recorded<object, Promise<Outcome>>,
  ) {
    this.commands = [...deck.querySelectorAll<HTMLElement>("[data-action]")].flatMap(commandsOf);
    this.input = part(root, "command");
    this.lines = part(root, "terminal-lines");
    find<HTMLFormElement>(root, "form").onsubmit = (event) => {
      event.preventDefault();
      this.enter(this.input.value.trim());
    };
    this.input.onkeydown = (event) => this.press(event);
    this.input.oninput = this.input.onfocus = () => this.offerCompletions();
    root.ontoggle = () => this.input.focus();
  }

  /** Says why nothing can be typed while the story has the controls. */
  showLock(isLocked: boolean): void {
    this.input.placeholder = isLocked ? "Choose Free play to type here" : "Type help, or press Tab";
    part(this.root, "completions").replaceChildren();
  }

  private async enter(line: string): Promise<void> {
    if (!line) return;
    if (line !== this.history.at(-1)) this.history.push(line);
    this.recalled = { steps: 0, draft: "" };
    this.type("");
    this.print(`> ${line}`, "typed");
    let jobs: (() => unknown)[];
    try {
      // A mistake anywhere in a line stops all of it.
      jobs = line
        .split(";")
        .filter((text) => text.trim())
        .map((text) => this.jobFor(text));
    } catch (error) {
      return this.print(messageOf(error), "refused");
    }
    for (const job of jobs) if ((await job()) === false) return;
  }

  /** Returns a function that carries out a command, and resolves to false if it was refused. */
  private jobFor(command: string): () => unknown {
    const [first, topic] = wordsOf(command.toLowerCase());
    if (first === "help") return () => this.print(this.help(topic), "");
    if (first === "clear") return () => this.lines.replaceChildren();
    const [action, args] = parseCommand(command, this.commands);
    return async () => {
      const { isDone, text } = await this.simulation[action](...args);
      this.print(text, isDone ? "" : "refused");
      return isDone;
    };
  }

  private help(topic: string | undefined): string {
    const about = this.commands.filter(({ action }) => action === topic);
    const lines = (about.length > 0 ? about : this.commands).map(
      (command) => `${usageOf(command)}  (${command.label})`,
    );
    const keys = "Tab completes a word, ↑ and ↓ bring back a line, and clear empties the screen.";
    return [...lines, `A command acts at the clock’s time. Put ; between several. ${keys}`].join("\n");
  }

  private press(event: KeyboardEvent): void {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (step) {
      const { steps, draft } = this.recalled;
      this.recalled = {
        steps: Math.min(this.history.length, Math.max(0, steps + step)),
        draft: steps === 0 ? this.input.value : draft,
      };
      this.type(this.history[this.history.length - this.recalled.steps] ?? this.recalled.draft);
      event.preventDefault();
    } else if (event.key === "Tab" && !event.shiftKey && this.complete()) event.preventDefault();
  }

  /** Types as much of the last word as is certain. Returns false if that is nothing, so that Tab can move on. */
  private complete(): boolean {
    const [first, ...others] = completions(this.input.value, this.commands);
    if (first === undefined) return false;
    let common = others.length === 0 ? `${first} ` : first;
    while (others.some((word) => !word.startsWith(common))) common = common.slice(0, -1);
    const line = this.withLastWord(common);
    if (line.length <= this.input.value.length) return false;
    this.type(line);
    return true;
  }

  private withLastWord(word: string): string {
    return this.input.value.replace(/[^\s;]*$/, "") + word;
  }

  private type(line: string): void {
    this.input.value = line;
    this.offerCompletions();
  }

  /** A phone has no Tab key, so the words that could come next are buttons too. */
  private offerCompletions(): void {
    const offers = completions(this.input.value, this.commands).map((word) =>
      button(word, () => {
        this.input.value = this.withLastWord(`${word} `);
        this.input.focus();
        this.offerCompletions();
      }),
    );
    part(this.root, "completions").replaceChildren(...offers);
  }

  private print(text: string, look: string): void {
    this.lines.append(html("p", { class: look }, text));
    if (this.lines.childElementCount > MOST_LINES) this.lines.firstElementChild?.remove();
    this.lines.scrollTop = this.lines.scrollHeight;
  }
}

/** Returns what one of the deck's controls can do, so that the terminal can do no more and no less. */
function commandsOf(control: HTMLElement): Command[] {
  const action = control.dataset.action as ActionName;
  const [first = "", second, exit] = (control.dataset.names ?? "").split(" ");
  const own = { names: second ? [first, second] : [first], label: control.parentElement?.ariaLabel ?? "" };
  const opposite = OPPOSITES[action];
  if (opposite)
    return [
      { ...own, action, ...(exit && { exit }) },
      { ...own, action: opposite },
    ];
  const box = control.querySelector("input");
  if (box)
    return [
      {
        ...own,
        action,
        number: { least: Number(box.min), most: Number(box.max), isWhole: box.step === "1" },
      },
    ];
  const choices = [...control.querySelectorAll("option")].map(({ text, value }): [string, number] => [
    text,
    Number(value),
  ]);
  return [{ ...own, action, choices }];
}
