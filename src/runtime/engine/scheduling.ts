/** A promise that never settles. A pause parks its caller on one, so that no `catch` can swallow the pause. */
export function parked(): Promise<never> {
  return new Promise(() => {});
}

/** Resolves once every pending microtask has run. Unlike a timer, it is never clamped, throttled or faked. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

const TIME_SLICE_MS = 8;

/** Work that never waits must still let tokens out and a stop in. */
export class TimeSlice {
  #start = Date.now();

  /** The clock may also be set back. */
  get isUsedUp(): boolean {
    return Math.abs(Date.now() - this.#start) >= TIME_SLICE_MS;
  }

  async yield(): Promise<void> {
    await nextTask();
    this.#start = Date.now();
  }
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}

/** Waits for `work`, but no longer than `ms`. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(ms, done.signal)]).finally(() => done.abort());
}

export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
