import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { onTestFinished } from 'vitest';

/** Serves a fetch handler on a free loopback port until the test ends. Resolves to its origin. */
export async function listen(fetch) {
  const server = serve({ fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false });
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}
