/** The marks above a lab's scrubber, which show when its actions were taken. */

import type { Action } from "../../generated/page-types.ts";
import type { Log } from "../../log/log.ts";
import { html } from "../../ui/dom.ts";
import type { Wording } from "../replay/wording.ts";

/** Fills `row` with a button for each instant that has actions. A press calls `seek` with its time. */
export function drawActionMarks(
  row: HTMLElement,
  log: Log,
  end: number,
  wording: Wording,
  seek: (t: number) => void,
): void {
  const actions = log.header.actions ?? [];
  const times = new Set(actions.map(({ at }) => at));
  const marks = [...times].map((t) => {
    const taken = actions.filter(({ at }) => at === t);
    const texts = taken.map((action) => actionText(action, wording, log));
    const title = `${wording.clock(end).text(t)}: ${texts.join(". ")}`;
    const breaksSomething = taken.some(({ action }) => action === "crash" || action === "unbind");
    const mark = html("button", {
      type: "button",
      class: breaksSomething ? "flag breaks" : "flag",
      title,
      "aria-label": title,
      "data-locks": "",
    });
    mark.style.left = `${(t / end) * 100}%`;
    mark.onclick = () => seek(t);
    return mark;
  });
  row.replaceChildren(...marks);
}

/** Returns an action in the author's words. */
export function actionText({ action, args }: Action, wording: Wording, { catalog }: Log): string {
  const place = catalog.places.findIndex(({ name }) => name === args[0]);
  const [first = "", second, third] = args.map((arg) =>
    typeof arg === "string" ? (wording.authorsLabel(arg) ?? arg) : String(arg),
  );
  const choices = Object.entries(wording.presentation.words.choices).find(([name]) => name === args[0])?.[1];
  const choice = Object.keys(choices ?? {}).find((word) => choices?.[word] === args[1]);
  const texts: Record<string, string> = {
    crash: `Crash ${first}`,
    restore: `Restore ${first}`,
    set_servers: `Set the ${place < 0 ? "" : wording.serversAt(place, 2)} of ${first} to ${second}`,
    set_param: `Set ${wording.presentation.words.params[String(args[0])]} to ${choice ?? second}`,
    publish: `Send ${second} from ${first}`,
    bind: `Bind ${first} → ${second}`,
    unbind: `Unbind ${first} → ${second}; its share goes to ${third}`,
  };
  return texts[action] ?? action;
}
