/** A lab's history. It holds only actions: any state comes from running them again from the start. */

import type { Action } from "../generated/page-types.ts";
import { actionsText } from "../log/actions.ts";

/** This is as many as an address can share. */
export const MOST_ACTIONS = 200;

type Actions = readonly Action[];

interface State {
  actions: Actions;
  /** The lists that `undo` goes back to, the latest last. */
  undoable: Actions[];
}

/** A change rejects if its actions cannot be run, and then leaves the history as it was. */
export class ActionHistory<Result> {
  private state: State;
  private lastShown: State;

  /** `run` gives the result of a list of actions, and `show` takes the latest to be asked for. */
  constructor(
    actions: Actions,
    private readonly run: (actions: Actions) => Promise<Result>,
    private readonly show: (result: Result) => void,
  ) {
    this.state = { actions, undoable: [] };
    this.lastShown = this.state;
  }

  get actions(): Actions {
    return this.state.actions;
  }

  get canUndo(): boolean {
    return this.state.undoable.length > 0;
  }

  /** Adds an action. After a rewind this makes a branch: the actions that are later than it are dropped. */
  async add(action: Action): Promise<void> {
    const kept = this.actions.filter(({ at }) => at <= action.at);
    if (kept.length >= MOST_ACTIONS) throw new Error(`a page takes up to ${MOST_ACTIONS} actions`);
    return this.replace([...kept, action]);
  }

  /** Changes to another list, in a way that can be undone. */
  replace(actions: Actions): Promise<void> {
    if (actionsText(actions) === actionsText(this.actions)) return this.overwrite(actions);
    return this.changeTo({ actions, undoable: [...this.state.undoable, this.actions] });
  }

  /** Changes to another list, and forgets the present one. */
  overwrite(actions: Actions): Promise<void> {
    return this.changeTo({ actions, undoable: this.state.undoable });
  }

  undo(): Promise<void> {
    const { actions, undoable } = this.state;
    return this.changeTo({ actions: undoable.at(-1) ?? actions, undoable: undoable.slice(0, -1) });
  }

  private async changeTo(state: State): Promise<void> {
    this.state = state;
    try {
      const result = await this.run(state.actions);
      if (this.state !== state) return;
      this.lastShown = state;
      this.show(result);
    } catch (error) {
      if (this.state === state) this.state = this.lastShown;
      throw error;
    }
  }
}
