import type { LanguageModel } from '../../engine/model/language-model.js';
import { deferred, onAbort, sleep, within } from '../../shared/waiting.js';
import { answerCall } from './answer-call.js';
import { errorFrom, fieldsOf } from './error-fields.js';
import {
  ASK_AGAIN_MS,
  assertModelName,
  type Call,
  type LoadState,
  type News,
  namesOf,
  newId,
  type Reply,
} from './protocol.js';
import { type Post, transport } from './transport.js';

export interface LoadModelOptions {
  /** Reports how much has been downloaded and loaded, from 0 to 1. */
  onProgress(progress: number): void;
  /** Aborts when the load has failed or the offer is disposed of. Stop the download and free the model then. */
  readonly signal: AbortSignal;
}

export type LoadModel = (options: LoadModelOptions) => LanguageModel | PromiseLike<LanguageModel>;

/** The state of the model's load, in whichever tab has it. */
export interface LentModelSnapshot {
  readonly status: 'idle' | 'loading' | 'ready' | 'error';
  /** From 0 to 1. */
  readonly progress: number;
  /** What the load threw, while the status is `error`. */
  readonly error?: Error;
}

export interface LentModel {
  getSnapshot(): LentModelSnapshot;
  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void;
  /** Loads the model in this tab, unless a tab has it already. Rejects if the load fails or the offer is disposed of. */
  load(): Promise<void>;
  /** Withdraws this page's offer. If it has the model, another tab takes over. */
  dispose(): void;
}

const IDLE: LentModelSnapshot = { status: 'idle', progress: 0 };
/** Browsers slow a hidden tab down, so a visible one gets this head start in becoming the lender. */
const HEAD_START_MS = 100;
/** A download reports every chunk, and each change is a message to every tab and a render there. */
const PROGRESS_STEPS = 1000;

/**
 * Runs a model in this page for an agent that uses `pageModel(name)`. `load` is called when the model is first needed.
 * If several tabs of an app offer the same name, only one of them loads it.
 *
 * @example
 * const lent = lendModel('local', ({ onProgress, signal }) => loadMyModel(onProgress, signal));
 */
export function lendModel(name: string, load: LoadModel): LentModel {
  if (typeof load !== 'function') {
    throw new TypeError('`lendModel` takes a function that loads the model: `lendModel(name, () => model)`.');
  }
  assertModelName(name);
  const offer = new ModelOffer(name, load);
  return {
    getSnapshot: () => offer.snapshot,
    subscribe: (listener) => offer.subscribe(listener),
    load: () => offer.load(),
    dispose: () => offer.dispose(),
  };
}

/** An offer's place among those of its app. */
interface Membership {
  readonly lenderLock: string;
  readonly post: Post<News>;
  readonly ended: AbortController;
}

class ModelOffer {
  snapshot = IDLE;
  readonly #load: LoadModel;
  readonly #transport = transport();
  readonly #name: string;
  readonly #id = newId('page');
  readonly #disposed = new AbortController();
  readonly #listeners = new Set<() => void>();
  /** Resolves once others can tell that this page is alive. */
  readonly #offered: Promise<unknown>;
  #membership: Membership | undefined;
  /** The latest state from the lender, which may be this page. */
  #state: LoadState | undefined;
  #changed = deferred();
  /** This page's latest load. */
  #model: Promise<LanguageModel> | undefined;
  /** Present while this page is a lender. It aborts when that ends. */
  #lending: AbortSignal | undefined;
  #lastCall: Promise<void> = Promise.resolve();

  constructor(name: string, load: LoadModel) {
    const { signal } = this.#disposed;
    this.#load = load;
    this.#name = name;
    this.#offered = Promise.all([this.#transport.hold(this.#id, signal), this.#joinApp()]);
    this.#transport.open<Call>(this.#id, signal, (call) => this.#enqueue(call));
    this.#transport.onAppChange(signal, () => void this.#joinApp());
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async load(): Promise<void> {
    const before = this.snapshot;
    for (;;) {
      this.#disposed.signal.throwIfAborted();
      const { status, error } = this.snapshot;
      if (status === 'ready') return;
      if (error && this.snapshot !== before) throw error;
      const changed = this.#changed.promise;
      if (status === 'loading') await changed;
      else {
        await this.#tryToLend();
        await within(ASK_AGAIN_MS, changed);
      }
    }
  }

  dispose(): void {
    this.#disposed.abort();
    this.#show(undefined);
  }

  /** A model that this page has loaded comes along. One that another app's page has loaded does not. */
  async #joinApp(): Promise<void> {
    const names = namesOf(await this.#transport.app(), this.#name);
    if (names.model === this.#membership?.lenderLock) return;
    this.#membership?.ended.abort();
    const ended = endingWith(this.#disposed.signal);
    const post = this.#transport.open<News>(names.model, ended.signal, (news) => void this.#hear(news));
    this.#membership = { lenderLock: names.model, post, ended };
    void this.#transport.hold(names.offerOf(this.#id), ended.signal);
    if (this.#state && this.#lending) {
      void this.#takeLenderLock(this.#lending);
      post(this.#state);
    } else {
      if (this.#state && this.#state.lender !== this.#id) this.#show(undefined);
      post({ type: 'hello' });
    }
  }

  async #takeLenderLock(lending: AbortSignal): Promise<boolean> {
    if (!this.#membership) return false;
    const { lenderLock, ended } = this.#membership;
    const { signal } = endingWith(lending, ended.signal);
    return (await this.#transport.hold(lenderLock, signal)) && !signal.aborted;
  }

  async #hear(news: News): Promise<void> {
    const state = this.#state;
    if (news.type === 'state') this.#follow(news);
    else if (state && this.#lending) this.#membership?.post(state);
    else if (news.type === 'wanted') {
      if ((globalThis as { document?: { hidden: boolean } }).document?.hidden) await sleep(HEAD_START_MS);
      // A load that has failed meanwhile has answered the question.
      if (this.#state === state) await this.#tryToLend();
    }
  }

  #follow(state: LoadState): void {
    const { lender } = state;
    const known = this.#state;
    if (this.#lending) return;
    if (known?.lender === lender && known.status === state.status && known.progress === state.progress) return;
    if (known?.lender !== lender) {
      this.#transport.onFree(lender, this.#disposed.signal, () => {
        if (this.#state?.lender === lender) this.#show(undefined);
      });
    }
    this.#show(state);
  }

  async #tryToLend(): Promise<void> {
    await this.#offered;
    // Two pages that have each loaded the model may join one app, and then only one of them has the lock.
    if (this.#lending) return;
    const lending = endingWith(this.#disposed.signal);
    const { signal } = lending;
    if (!(await this.#takeLenderLock(signal))) return lending.abort();

    const announce = (status: LoadState['status'], progress: number, error?: LoadState['error']) => {
      if (signal.aborted) return;
      const state = { type: 'state', lender: this.#id, status, progress, error } as const;
      this.#membership?.post(state);
      this.#show(state);
    };
    const onProgress = (share: number) => {
      const progress = Math.floor(Math.min(1, Math.max(0, share)) * PROGRESS_STEPS) / PROGRESS_STEPS;
      const { status, progress: shown } = this.snapshot;
      if (status === 'loading' && Number.isFinite(share) && progress !== shown) announce('loading', progress);
    };
    this.#lending = signal;
    this.#model = Promise.resolve({ onProgress, signal }).then(this.#load).then(checked);
    this.#model.then(
      () => announce('ready', 1),
      (error) => {
        announce('error', 0, fieldsOf(error));
        // Any tab may try again.
        this.#lending = undefined;
        lending.abort();
      },
    );
    announce('loading', 0);
  }

  #show(state: LoadState | undefined): void {
    this.#state = state;
    this.snapshot = state
      ? { status: state.status, progress: state.progress, ...(state.error && { error: errorFrom(state.error) }) }
      : IDLE;
    this.#changed.resolve();
    this.#changed = deferred();
    // In microtasks of their own, so that a listener that throws cannot fail the load.
    for (const listener of this.#listeners) queueMicrotask(() => this.#listeners.has(listener) && listener());
  }

  #enqueue(call: Call): void {
    const ended = endingWith(this.#disposed.signal);
    const { signal } = ended;
    // A stop and the worker's death look the same from here.
    this.#transport.onFree(call.id, signal, () => ended.abort());
    const reply = this.#transport.open<Reply>(call.id, signal);
    reply({ type: 'queued' });
    const loading = this.#model;
    this.#lastCall = this.#lastCall.then(async () => {
      const model = await loading?.catch((error) => reply({ type: 'load-failed', error: fieldsOf(error) }));
      if (model && !signal.aborted) await answerCall(model, call, reply, signal);
      ended.abort();
    });
  }
}

/** A controller that also aborts with any of `signals`. `AbortSignal.any` is newer than the browsers that we support. */
function endingWith(...signals: AbortSignal[]): AbortController {
  const controller = new AbortController();
  for (const signal of signals) {
    const forget = onAbort(signal, () => controller.abort());
    onAbort(controller.signal, forget);
  }
  return controller;
}

function checked(model: LanguageModel): LanguageModel {
  if (model?.specificationVersion === 'v3' || model?.specificationVersion === 'v4') return model;
  throw new TypeError(
    'The function given to `lendModel` must return an AI SDK language model of specification V3 or V4.',
  );
}
