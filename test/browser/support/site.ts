import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

/**
 * A static web server on a free loopback port, and so a fresh origin. `mounts` maps a base such as '/repo/pr-7/' to a
 * folder, or an exact path to a Node request listener. Changing `site.mounts` later is a deploy.
 */
export async function serveSite(mounts) {
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://localhost').pathname);
    site.requests.push({ method: request.method, path });
    if (typeof site.mounts[path] === 'function') return site.mounts[path](request, response);
    const [base] = Object.keys(site.mounts)
      .filter((base) => typeof site.mounts[base] === 'string' && path.startsWith(base))
      .sort((one, other) => other.length - one.length);
    const file = base && join(site.mounts[base], path.slice(base.length), path.endsWith('/') ? 'index.html' : '');
    const body = file && !path.includes('..') && (await readFile(file).catch(() => undefined));
    if (!body) return response.writeHead(404).end('Not found');
    const type = TYPES[extname(file)] ?? 'application/octet-stream';
    response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const site = {
    origin: `http://127.0.0.1:${server.address().port}`,
    mounts,
    /** Every request that reached the server, as `{ method, path }`. */
    requests: [],
    /** The requests that should have stayed in the browser. */
    agentRequests: () => site.requests.filter(({ path }) => path.endsWith('/agent')),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  return site;
}

/** A mount that answers with fixed text. */
export const reply = (type, body) => (_request, response) =>
  response.writeHead(200, { 'content-type': type }).end(body);
