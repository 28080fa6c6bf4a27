// What the pages that offer a model and the agents that call it say to each other. One of those pages at a time has
// loaded the model, and is its lender.
import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ErrorFields } from './error-fields.js';

/** How often to ask again for a lender. The page that was about to become one may have closed. */
export const ASK_AGAIN_MS = 250;

export function assertModelName(name: string): void {
  if (typeof name === 'string' && name) return;
  throw new TypeError(
    "A lent model needs a name, which is the same in `lendModel('local', load)` and `pageModel('local')`.",
  );
}

/** The names of a model's locks and channel. Apps share an origin, and may each give the same name to another model. */
export function namesOf(app: string, model: string) {
  const base = `agui-local model ${JSON.stringify([app, model])}`;
  return {
    /** The channel for news of the model, and the lock that its lender holds. */
    model: base,
    /** A page holds this lock while it offers the model. */
    offerOf: (pageId: string) => `${base} offer ${pageId}`,
    isOffer: (lock: string) => lock.startsWith(`${base} offer `),
  };
}

/** A page's id and a call's each name a lock and a channel. `crypto.randomUUID` is missing on insecure origins. */
export function newId(kind: 'page' | 'call'): string {
  return `agui-local ${kind} ${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;
}

export interface LoadState {
  readonly type: 'state';
  readonly lender: string;
  readonly status: 'loading' | 'ready' | 'error';
  readonly progress: number;
  readonly error?: ErrorFields;
}

/** A lender answers both questions with its state. If there is none, `wanted` makes a page become one. */
export type News = { readonly type: 'hello' | 'wanted' } | LoadState;

export type CallOptions = Omit<LanguageModelV3CallOptions, 'abortSignal'>;

/** Sent to the lender's own channel. The caller holds the lock `id` for as long as it wants the answer. */
export interface Call {
  readonly id: string;
  readonly method: 'doStream' | 'doGenerate';
  readonly options: CallOptions;
}

/** A part of a stream, or the whole result of `doGenerate`. */
export interface Part {
  readonly type: string;
  readonly error?: unknown;
}

/** Sent on the call's channel. */
export type Reply =
  | { readonly type: 'queued' | 'begun' | 'done' }
  | { readonly type: 'parts'; readonly parts: readonly Part[] }
  | { readonly type: 'load-failed'; readonly error: ErrorFields };
