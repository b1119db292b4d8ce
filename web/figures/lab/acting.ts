/** A reader's three ways to act in a lab: its panel, the menu of a place, and its terminal. */

import { problemOf } from "../../errors.ts";
import type { Action, Header } from "../../generated/page-types.ts";
import { inForceAt, routeKey } from "../../log/actions.ts";
import type { Log } from "../../log/log.ts";
import type { ActionHistory } from "../../timeline/action-history.ts";
import { withRecordedActions } from "../../timeline/action-recorder.ts";
import { optionalPart, part } from "../../ui/dom.ts";
import { clearLinkNotice } from "../../ui/link-notice.ts";
import { showStatus } from "../../ui/status.ts";
import type { Playback } from "../replay/playback.ts";
import { actionText } from "./action-marks.ts";
import type { Branch } from "./branch.ts";
import type { ControlLock } from "./control-lock.ts";
import { type Simulation, wireLabControls } from "./lab-controls.ts";
import { PlaceMenu } from "./place-menu.ts";
import { type Outcome, Terminal } from "./terminal.ts";

export class Acting {
  readonly menu: PlaceMenu;
  private readonly terminal: Terminal | undefined;
  private readonly simulation: Simulation;
  private readonly updatePanel: () => void;

  /** `onActed` is called with each action that has been taken, and with the log that there was before it. */
  constructor(
    private readonly figure: HTMLElement,
    header: Header,
    private readonly playback: Playback,
    private readonly history: ActionHistory<Branch>,
    private readonly lock: ControlLock,
    private readonly onActed: (action: Action, before: Log) => void,
  ) {
    this.simulation = {
      now: () => playback.clock.nextTick(),
      inForce: () => inForceAt({ ...header, actions: [...history.actions] }, playback.clock.nextTick()),
      servers: (station) => playback.serversOf(station),
    };
    const [deck, terminal] = [part(figure, "deck"), optionalPart(figure, "terminal")];
    const pressed = withRecordedActions(this.simulation, (action) => this.actAsPressed(action));
    const typed = withRecordedActions(this.simulation, (action) => this.actAsTyped(action));
    this.updatePanel = wireLabControls(deck, pressed);
    this.menu = new PlaceMenu(figure, (panel) => wireLabControls(panel, pressed));
    this.terminal = terminal ? new Terminal(terminal, deck, typed) : undefined;
  }

  /** Brings the controls up to date with the simulation's present. */
  updateControls(): void {
    this.updatePanel();
    this.menu.update();
  }

  setLocked(isLocked: boolean): void {
    this.lock.setLocked(isLocked);
    this.terminal?.showLock(isLocked);
    this.menu.close();
  }

  /** Takes an action. If that is done, the outcome tells only of the later actions that it has dropped. */
  private async act(action: Action): Promise<Outcome> {
    const { playback, history } = this;
    if (this.lock.isLocked) return { isDone: false, text: "The story has the controls." };
    clearLinkNotice(this.figure);
    if (playback.now() < action.at) playback.seek(action.at);
    const before = playback.log;
    const dropped = history.actions.filter(({ at }) => at > action.at).length;
    try {
      if (action.at >= playback.clock.end) throw new Error("the run is over; rewind it first");
      await history.add(action);
    } catch (error) {
      return { isDone: false, text: actionFailure("That cannot be done", error) };
    }
    this.onActed(action, before);
    const later =
      dropped === 1 ? "1 later action. Undo brings it" : `${dropped} later actions. Undo brings them`;
    return { isDone: true, text: dropped > 0 ? `Acting after a rewind has dropped ${later} back.` : "" };
  }

  private async actAsPressed(action: Action): Promise<void> {
    const { isDone, text } = await this.act(action);
    showStatus(part(this.figure, "status"), text, isDone ? "plain" : "bad");
  }

  /** A button offers only what would change something, but a command can ask for what is so already. */
  private async actAsTyped(action: Action): Promise<Outcome> {
    const { down, unbound } = this.simulation.inForce();
    const [name, to] = action.args.map(String) as [string, string];
    const [isDown, isUnbound] = [down.has(name), unbound.has(routeKey(name, to))];
    const isSoAlready: Record<string, boolean> = {
      crash: isDown,
      restore: !isDown,
      unbind: isUnbound,
      bind: !isUnbound,
    };
    if (isSoAlready[action.action])
      return { isDone: true, text: "That is so already, and nothing has changed." };
    const { isDone, text } = await this.act(action);
    const { face, wording, log } = this.playback;
    const done = `${face.text(action.at)}  ${actionText(action, wording, log)}.`;
    return { isDone, text: isDone ? `${done} ${text}`.trim() : text };
  }
}

/** A problem with an action is within the header and then the action's number. A reader sees neither. */
export function actionFailure(whatFailed: string, error: unknown): string {
  const { within, message } = problemOf(error);
  return `${[whatFailed, ...within.slice(2), message].join(": ")}.`;
}
