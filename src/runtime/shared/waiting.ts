/** What a host or a client waits with. A test can pass its own, to decide when each wait ends. */
export interface Timers {
  /** Calls `run` once `ms` have passed, and returns the function that cancels this. A background wait lets Node exit. */
  after(ms: number, run: () => void, options?: { readonly isBackground: boolean }): () => void;
}

/** `setTimeout` takes a longer delay for none. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export const realTimers: Timers = {
  after(ms, run, options) {
    const timer = setTimeout(run, Math.min(ms, MAX_DELAY_MS));
    if (options?.isBackground) (timer as { unref?(): void }).unref?.();
    return () => clearTimeout(timer);
  },
};

export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: Deferred<T>['resolve'];
  let reject!: Deferred<T>['reject'];
  const promise = new Promise<T>((onResolved, onRejected) => {
    resolve = onResolved;
    reject = onRejected;
  });
  return { promise, resolve, reject };
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal, timers = realTimers): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = () => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = timers.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

/** What `work` gives, or undefined once `ms` have passed. It leaves no timer behind. */
export function within<T>(ms: number, work: Promise<T>, timers = realTimers): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = timers.after(ms, () => resolve(undefined));
    void work.then(resolve, reject).then(cancel);
  });
}

/** Calls `listener` when `signal` aborts, or now if it has. It returns the function that undoes this. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener('abort', listener);
  return () => signal?.removeEventListener('abort', listener);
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

export const isAsyncIterable = <T>(value: unknown): value is AsyncIterable<T> => Symbol.asyncIterator in Object(value);
