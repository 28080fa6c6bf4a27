import { FOREIGN_WORKER_WAIT_MS, greet, TAKE_OVER } from '../worker-channel.js';
import { listenersFor } from './agent-listeners.js';
import { busyLock, extend } from './keep-alive.js';
import type { ServeAgentOptions } from './local-host.js';
import { offerPageHost } from './page-host.js';
import { removePrecache } from './precache-store.js';
import { type WorkerScope, workerScope } from './worker-scope.js';

/**
 * Makes this script the agent's Service Worker: it answers `/agent` and keeps its threads in IndexedDB.
 * Call it once, at the top level.
 *
 * @example
 * serveAgent({ agent: support });
 */
export function serveAgent(options: ServeAgentOptions): void {
  const worker = workerScope();
  if (worker) serveFrom(worker, options);
  else offerPageHost(options);
}

function serveFrom(worker: WorkerScope, options: ServeAgentOptions): void {
  const { onFetch, onMessage } = listenersFor(worker, options, { isShared: false });
  let takingOver: Promise<unknown> | undefined;
  worker.addEventListener('fetch', onFetch);
  worker.addEventListener('message', onMessage);
  worker.addEventListener('install', (event) => event.waitUntil(refuseToReplaceForeignWorker(worker)));
  worker.addEventListener('activate', (event) => {
    if (!worker.agUiLocalPrecaches) event.waitUntil(removePrecache(worker.registration.scope));
  });
  worker.addEventListener('message', (event) => {
    if (event.data !== TAKE_OVER) return;
    // The browser lets the old worker finish its events, but not a run that outlasts them.
    takingOver ??= navigator.locks.request(busyLock(worker), () => void worker.skipWaiting());
    extend(event, takingOver);
  });
}

/** The page looks before it registers, but cannot see a registration that is still being made. */
async function refuseToReplaceForeignWorker({ registration }: WorkerScope): Promise<void> {
  const present = registration.waiting ?? registration.active;
  if (!present || present.scriptURL === location.href || (await greet(present, FOREIGN_WORKER_WAIT_MS))) return;
  throw new Error(`[agui-local] ${present.scriptURL} already serves ${registration.scope}, and is left in place.`);
}
