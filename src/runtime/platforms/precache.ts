import { matchPrecache, precacheAndRoute } from 'workbox-precaching';
import { NavigationRoute, registerRoute } from 'workbox-routing';
import { workerScope } from './worker-scope.js';

export interface PrecachedFile {
  /** Relative to the worker's script. */
  readonly url: string;
  readonly revision: string;
}

/** The Vite plugin adds a call of this to the worker's entry. */
export function precacheApp(files: PrecachedFile[]): void {
  const worker = workerScope();
  if (!worker) return;
  // A static file is the same under any query, and the app's own parameters must not make it miss.
  precacheAndRoute(files, { ignoreURLParametersMatching: [/./] });
  // Any other path may be another app's, so the server is asked first.
  registerRoute(
    new NavigationRoute(({ request }) =>
      fetch(request).catch(async () => (await matchPrecache('index.html')) ?? Response.error()),
    ),
  );
  worker.agUiLocalPrecached = true;
}
