import { changedParts, withParts } from '../../shared/parts.js';

type Update = (state: unknown) => unknown;

/** What calls of `setState` do to any state, since the agent may change it before they are sent. */
export class StateEdit {
  readonly #updates: readonly Update[];
  /** The state that it was last applied to, and what it made of that. */
  #base: unknown;
  #edited: unknown;

  constructor(updates: readonly Update[], base: unknown, edited: unknown) {
    this.#updates = updates;
    this.#base = base;
    this.#edited = edited;
  }

  apply(state: unknown): unknown {
    if (state !== this.#base) this.#edited = this.#updates.reduce((edited, update) => update(edited), state);
    this.#base = state;
    return this.#edited;
  }

  followedBy(next: StateEdit): StateEdit {
    return new StateEdit([...this.#updates, ...next.#updates], this.#base, next.apply(this.#edited));
  }
}

/** A function is called again, and of a value only the parts that differ from `shown` count. It throws what `next` throws on `shown`. */
export function stateEdit(next: unknown, shown: unknown): StateEdit {
  const update = typeof next === 'function' ? (next as Update) : undefined;
  const value = update ? update(shown) : next;

  function edit(state: unknown): unknown {
    try {
      if (update) return update(state);
    } catch {
      // What it did to the state that the person saw still stands.
    }
    return withParts(state, value, changedParts(shown, value));
  }
  return new StateEdit([edit], shown, value);
}
