import { isPlain } from '../shared/picture.js';
import type { Timers } from '../shared/waiting.js';

/** Painting costs more than reading, so streaming text is shown twenty times a second rather than every frame. */
const BATCH_MS = 50;

/** Holds the current snapshot of something, and tells listeners of a new one in batches. */
export class Publisher<Snapshot extends object> {
  snapshot: Snapshot;
  readonly #build: () => Snapshot;
  readonly #onFirstListener: () => () => void;
  readonly #listeners = new Set<{ listener(): void }>();
  readonly #timers: Timers;
  #cancelBatch: (() => void) | undefined;
  #release: (() => void) | undefined;
  #isDue = false;

  /** What `onFirstListener` returns is called once the last listener has left. */
  constructor(build: () => Snapshot, onFirstListener: () => () => void, timers: Timers) {
    this.#timers = timers;
    this.#build = build;
    this.snapshot = build();
    this.#onFirstListener = onFirstListener;
  }

  get isWatched(): boolean {
    return this.#release !== undefined;
  }

  subscribe(listener: () => void): () => void {
    const entry = { listener };
    this.#listeners.add(entry);
    this.#release ??= this.#onFirstListener();
    return () => {
      this.#listeners.delete(entry);
      // React may subscribe again in the same tick, and then nothing need be let go.
      queueMicrotask(() => {
        if (this.#listeners.size > 0) return;
        this.#release?.();
        this.#release = undefined;
      });
    };
  }

  /** For a change made during a render, when listeners must not be called. */
  restart(): void {
    if (this.isWatched) this.soon();
    else this.snapshot = this.#build();
  }

  later(): void {
    this.#cancelBatch ??= this.#timers.after(BATCH_MS, () => this.now());
  }

  /** Once the events that have already arrived are read. */
  soon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => this.#isDue && this.now());
  }

  now(): void {
    this.#cancelBatch?.();
    this.#cancelBatch = undefined;
    this.#isDue = false;
    const next = this.#build();
    if (shallowEqual(next, this.snapshot)) return;
    this.snapshot = next;
    for (const { listener } of this.#listeners) callListener(listener, undefined);
  }
}

/** A listener that throws is reported as uncaught, and does not break the run that it was hearing. */
export function callListener<Value>(listener: (value: Value) => void, value: Value): void {
  try {
    listener(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/** The known value in place of one with the same entries, so that what has not changed keeps its identity. */
export function stable<Value>(known: Value | undefined, value: Value): Value {
  return shallowEqual(known, value) ? (known as Value) : value;
}

export function shallowEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!isPlain(a) || !isPlain(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length && keys.every((key) => key in right && Object.is(left[key], right[key]))
  );
}
