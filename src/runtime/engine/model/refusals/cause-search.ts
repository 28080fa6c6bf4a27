import type { Draft } from '../prompt/drafter.js';
import type { Omission } from '../prompt/omissions.js';
import type { FaultKind } from '../provider-faults.js';
import { isolate } from './isolate.js';
import { guessesAfter, suspectsAfter } from './suspects.js';

/** Sends messages only to see whether they are taken. Resolves to the kind of refusal, or undefined if there is none. */
export type Probe = (messages: Draft['messages'], omits: readonly Omission[]) => Promise<FaultKind | undefined>;

/** `trying` is left out of the next request. */
type Search =
  | { readonly phase: 'none'; readonly trying?: undefined }
  | ({ readonly kind: FaultKind; readonly trying: readonly Omission[] } & (
      | { readonly phase: 'guessing'; readonly guesses: readonly Omission[][]; readonly refused: Draft }
      | { readonly phase: 'isolated' }
    ));

/** Finds what a provider refuses in one step's prompt: by guesses, and then by probes. There may be several causes. */
export class CauseSearch {
  readonly #probe: Probe;
  readonly #found: Omission[] = [];
  #search: Search = { phase: 'none' };

  constructor(probe: Probe) {
    this.#probe = probe;
  }

  get omissions(): Omission[] {
    return [...this.#found, ...(this.#search.trying ?? [])];
  }

  /** A refusal of another kind shows that the first cause has been found. */
  noteRefusal(kind: FaultKind): void {
    const search = this.#search;
    if (search.phase === 'none' || kind === search.kind || kind === 'crashed') return;
    this.#found.push(...search.trying);
    this.#search = { phase: 'none' };
  }

  /** Changes `omissions` for another attempt. False if there is nothing left to try. */
  async next(error: unknown, kind: FaultKind, draft: Draft): Promise<boolean> {
    const search = this.#search;
    if (search.phase === 'isolated') return false;
    const refused = search.phase === 'guessing' ? search.refused : draft;
    const [guess, ...guesses] = search.phase === 'guessing' ? search.guesses : guessesAfter(error, kind, draft);
    if (guess) {
      this.#search = { phase: 'guessing', kind, trying: guess, guesses, refused };
      return true;
    }
    const isPast = async (omits: readonly Omission[]) => {
      const probe = () => this.#probe(refused.messages, [...this.#found, ...omits]);
      let refusal = await probe();
      // A crash in the search for something else is more likely an outage, which must not cost a sound part for good.
      if (refusal === 'crashed' && kind !== 'crashed') refusal = await probe();
      return refusal !== kind && refusal !== 'refused' && refusal !== 'crashed';
    };
    for (const layers of suspectsAfter(kind, refused)) {
      const trying = await isolate(layers, isPast);
      if (!trying) continue;
      this.#search = { phase: 'isolated', kind, trying };
      return true;
    }
    return false;
  }
}
