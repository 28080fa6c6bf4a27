import { onAbort } from '../../shared/waiting.js';
import { workerScope } from '../worker/worker-scope.js';
import { isSandboxed } from '../worker-error.js';

/**
 * How pages and workers reach each other. A message cannot tell that its sender has died, so each side also holds a
 * lock, which the browser frees for it. Whatever is started here lasts until its signal aborts.
 */
export interface Transport {
  /** Returns the function that posts to the channel's other ends. */
  open<Message>(channel: string, signal: AbortSignal, onMessage?: (message: Message) => void): Post<Message>;
  /** False if the lock is taken. */
  hold(lock: string, signal: AbortSignal): Promise<boolean>;
  /** Calls `listener` once nobody holds the lock. */
  onFree(lock: string, signal: AbortSignal, listener: () => void): void;
  heldLocks(): Promise<string[]>;
  /** What tells this app from the others of its origin: the scope of its Service Worker, if it has one. */
  app(): Promise<string>;
  /** Calls `listener` when `app` may have changed, as it does on a page's first visit. */
  onAppChange(signal: AbortSignal, listener: () => void): void;
}

export type Post<Message> = (message: Message) => void;

/** Without Web Locks there is no Service Worker either, so the agent runs in the page that lends the model. */
export function transport(): Transport {
  // The agent's script is a bundle of its own, with another copy of this module.
  const globals = globalThis as { agUiLocalLending?: Transport };
  globals.agUiLocalLending ??=
    globalThis.navigator?.locks && !isSandboxed() ? originTransport(navigator) : realmTransport();
  return globals.agUiLocalLending;
}

/** What pages and workers have in common. Most workers have no `serviceWorker`. */
interface Browser {
  readonly locks: LockManager;
  readonly serviceWorker?: EventTarget & { getRegistration(): Promise<{ readonly scope: string } | undefined> };
}

function originTransport({ locks, serviceWorker }: Browser): Transport {
  async function findApp(): Promise<string> {
    // The request rejects where workers are blocked, and on a scheme that has none.
    const registration = workerScope()?.registration ?? (await serviceWorker?.getRegistration().catch(() => undefined));
    return registration?.scope ?? '';
  }
  // It is kept, so that a page and an agent that runs in it agree, whatever is registered meanwhile.
  let app = findApp();
  serviceWorker?.addEventListener('controllerchange', () => {
    app = findApp();
  });

  return {
    app: () => app,
    onAppChange: (signal, listener) => serviceWorker?.addEventListener('controllerchange', listener, { signal }),
    open(name, signal, onMessage) {
      const channel = new BroadcastChannel(name);
      if (onMessage) channel.onmessage = ({ data }) => onMessage(data);
      onAbort(signal, () => channel.close());
      return (message) => {
        if (!signal.aborted) channel.postMessage(message);
      };
    },
    hold: (name, signal) =>
      new Promise((resolve, reject) => {
        const keep = (lock: Lock | null) => {
          resolve(lock !== null);
          return lock && new Promise<void>((release) => onAbort(signal, () => release()));
        };
        locks.request(name, { ifAvailable: true }, keep).catch(reject);
      }),
    onFree(name, signal, listener) {
      // The request rejects when the signal aborts.
      locks.request(name, { mode: 'shared', signal }, () => signal.aborted || listener()).catch(() => {});
    },
    async heldLocks() {
      const { held = [] } = await locks.query();
      return held.flatMap(({ name, mode }) => (mode === 'exclusive' && name ? name : []));
    },
  };
}

function realmTransport(): Transport {
  const listeners = new Set<{ readonly channel: string; readonly onMessage?: (message: never) => void }>();
  const holders = new Map<string, AbortSignal>();
  return {
    open(channel, signal, onMessage) {
      const own = { channel, onMessage };
      listeners.add(own);
      onAbort(signal, () => listeners.delete(own));
      return (message) => {
        for (const other of signal.aborted ? [] : listeners) {
          if (other === own || other.channel !== channel) continue;
          const copy = structuredClone(message) as never;
          queueMicrotask(() => listeners.has(other) && other.onMessage?.(copy));
        }
      };
    },
    async hold(name, signal) {
      if (holders.has(name)) return false;
      holders.set(name, signal);
      onAbort(signal, () => holders.delete(name));
      return true;
    },
    onFree(name, signal, listener) {
      const tell = () => queueMicrotask(() => signal.aborted || listener());
      onAbort(signal, onAbort(holders.get(name) ?? AbortSignal.abort(), tell));
    },
    heldLocks: async () => [...holders.keys()],
    app: async () => '',
    onAppChange() {},
  };
}
