import { normalizePath, type ViteDevServer } from 'vite';
import { bundleWorker, WORKER_FILE, type WorkerBundle, type WorkerSource } from './vite-bundle.js';

/** Builds the worker when it is first asked for, and again after any of its sources has changed. */
export function serveWorker(server: ViteDevServer, source: WorkerSource): void {
  let bundle: Promise<WorkerBundle> | undefined;

  server.watcher.on('all', async (_event, file) => {
    const built = bundle;
    // After a failed build, any file may be the fix.
    const isAffected = await built?.then(
      ({ sources }) => sources.includes(normalizePath(file)),
      () => true,
    );
    if (!isAffected || bundle !== built) return;
    bundle = undefined;
    server.ws.send({ type: 'full-reload' });
  });

  async function buildAndWatch(): Promise<WorkerBundle> {
    const built = await bundleWorker(source);
    server.watcher.add(built.sources.filter((file) => !/^\0|\/node_modules\//.test(file)));
    return built;
  }

  server.middlewares.use(async (request, response, next) => {
    if (request.url?.replace(/\?.*/, '') !== server.config.base + WORKER_FILE) return next();
    try {
      bundle ??= buildAndWatch();
      const { code } = await bundle;
      response.writeHead(200, { 'content-type': 'text/javascript', 'cache-control': 'no-cache' }).end(code);
    } catch (error) {
      // Vite logs it and shows its overlay.
      next(error);
    }
  });
}
