import type { ReleaseLock } from './session-store.js';

export type TakeLock = (name: string, waitMs: number) => Promise<ReleaseLock | undefined>;

/** First come, first served, within one JavaScript realm. */
export function realmLocks(): TakeLock {
  const queues = new Map<string, Set<() => void>>();

  return (name, waitMs) => {
    let isHeld = true;
    const release = async () => {
      if (!isHeld) return;
      isHeld = false;
      const [next] = queues.get(name) ?? [];
      if (next) next();
      else queues.delete(name);
    };
    const queue = queues.get(name);
    if (!queue) {
      queues.set(name, new Set());
      return Promise.resolve(release);
    }
    return new Promise((resolve) => {
      const leave = (outcome?: ReleaseLock) => {
        clearTimeout(timer);
        queue.delete(grant);
        resolve(outcome);
      };
      const grant = () => leave(release);
      const timer = setTimeout(leave, waitMs);
      queue.add(grant);
    });
  };
}

/** Shared by the tabs and workers of an origin; the browser frees a lock when its holder dies. */
export function webLocks(locks: LockManager): TakeLock {
  return (name, waitMs) =>
    new Promise((resolve, reject) => {
      const giveUp = new AbortController();
      const timer = waitMs > 0 ? setTimeout(() => giveUp.abort(), waitMs) : undefined;
      const options = waitMs > 0 ? { signal: giveUp.signal } : { ifAvailable: true };
      const released = locks.request(name, options, (lock) => {
        clearTimeout(timer);
        if (!lock) return resolve(undefined);
        return new Promise<void>((release) => {
          resolve(async () => {
            release();
            await released;
          });
        });
      });
      released.catch((error) => (giveUp.signal.aborted ? resolve(undefined) : reject(error)));
    });
}
