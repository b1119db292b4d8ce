/** A lab's history. It holds only actions: any state comes from running them again from the start. */

import { type Action, actionsText } from "../log/actions.ts";

/** As many as an address can share. */
export const MOST_ACTIONS = 200;

type Actions = readonly Action[];

export class ActionHistory<Result> {
  /** The lists that `undo` goes back to. */
  private earlier: Actions[] = [];
  /** Both as they were when a result was last shown. */
  private sound: [Actions, Actions[]];

  /** `run` gives the result of a list of actions, and `show` takes the latest to be asked for. */
  constructor(
    public actions: Actions,
    private readonly run: (actions: Actions) => Promise<Result>,
    private readonly show: (result: Result) => void,
  ) {
    this.sound = [actions, []];
  }

  get canUndo(): boolean {
    return this.earlier.length > 0;
  }

  /** Acting after a rewind branches: the actions later than this one are dropped. */
  async act(action: Action): Promise<void> {
    const kept = this.actions.filter(({ at }) => at <= action.at);
    if (kept.length >= MOST_ACTIONS) throw new Error(`a page takes up to ${MOST_ACTIONS} actions`);
    return this.replace([...kept, action]);
  }

  replace(actions: Actions): Promise<void> {
    if (actionsText(actions) === actionsText(this.actions)) return this.swap(actions);
    return this.become(actions, [...this.earlier, this.actions]);
  }

  /** Like `replace`, but the present list is not worth going back to. */
  swap(actions: Actions): Promise<void> {
    return this.become(actions, [...this.earlier]);
  }

  undo(): Promise<void> {
    return this.become(this.earlier.at(-1) ?? this.actions, this.earlier.slice(0, -1));
  }

  /** A list that cannot be run leaves the timeline as it was. */
  private async become(actions: Actions, earlier: Actions[]): Promise<void> {
    [this.actions, this.earlier] = [actions, earlier];
    try {
      const result = await this.run(actions);
      if (this.earlier !== earlier) return;
      this.sound = [actions, earlier];
      this.show(result);
    } catch (error) {
      if (this.earlier === earlier) [this.actions, this.earlier] = this.sound;
      throw error;
    }
  }
}
