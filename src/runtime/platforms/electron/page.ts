import { existsSync, realpathSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';
import { lookup } from 'mrmime';
import { rangeOf } from '../byte-range.js';

/** The page runs only its own files, and reaches nothing but its own origin. */
export const DEFAULT_CSP: string = [
  "default-src 'self'",
  "img-src 'self' data: blob:",
  "media-src 'self' blob:",
  "font-src 'self' data:",
  "object-src 'none'",
  "frame-src 'none'",
  "frame-ancestors 'none'",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

function contentTypeOf(path: string): string {
  const type = lookup(path) ?? 'application/octet-stream';
  return type.startsWith('text/') ? `${type}; charset=utf-8` : type;
}

/** Serves the files that really are in `folder`, wherever a path or a link points. */
export function pageHandler(folder: string, contentSecurityPolicy: string): (request: Request) => Promise<Response> {
  if (typeof folder !== 'string' || !existsSync(join(folder, 'index.html'))) {
    throw new TypeError(`There is no index.html in \`pageFolder\` (${folder}). Build the page, and name its folder.`);
  }
  const root = join(realpathSync(folder), sep);
  const headers = { 'content-security-policy': contentSecurityPolicy, 'x-content-type-options': 'nosniff' };

  async function read(pathname: string): Promise<{ bytes: Uint8Array<ArrayBuffer>; type: string } | undefined> {
    const named = join(root, decodeURIComponent(pathname));
    if (!named.startsWith(root)) return undefined;
    const file = await realpath(named);
    if (!file.startsWith(root)) return undefined;
    return { bytes: await readFile(file), type: contentTypeOf(named) };
  }

  return async (request) => {
    const { method, url, headers: asked } = request;
    if (method !== 'GET' && method !== 'HEAD') {
      const advice = "The page's files take GET. The agent answers at the handler's `path`.";
      return new Response(advice, { status: 405, headers: { ...headers, allow: 'GET, HEAD' } });
    }
    const { pathname } = new URL(url);
    // A route of the app's may have a dot too, as /users/a.b has.
    const mayBeRoute = !extname(pathname) || asked.get('accept')?.startsWith('text/html');
    // One answer for all that cannot be served, so that the renderer learns nothing about the disk.
    const file =
      (await read(pathname).catch(() => undefined)) ??
      (mayBeRoute && (await read('/index.html').catch(() => undefined)));
    if (!file) return new Response('Not found.', { status: 404, headers });
    const init = { headers: { ...headers, 'content-type': file.type } };
    return method === 'GET' ? rangeOf(new Response(file.bytes, init), request) : new Response(null, init);
  };
}
