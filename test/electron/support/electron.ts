import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from '../../browser/support/build.js';
import { readRun } from '../../support/events.js';
import { user } from '../../support/host.js';

export const ORIGIN = 'app://local';

/**
 * A request as `protocol.handle` builds it: no signal, mode, Host or Content-Length, a Buffer for a body, no
 * `Origin: null`, and an `initiatorOrigin` if web content made it.
 */
export function electronRequest(url, { method = 'GET', headers = {}, body, ...caller } = {}) {
  const sent = new Headers(headers);
  if (sent.get('origin') === 'null') sent.delete('origin');
  const request = new Request(url, { method, headers: sent, referrer: '', body: body ? Buffer.from(body) : null });
  return Object.assign(request, { initiatorOrigin: ORIGIN }, caller);
}

export const jsonPost = (body, { url = `${ORIGIN}/agent`, headers, ...caller } = {}) =>
  electronRequest(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
    ...caller,
  });

export const runInput = (input) => ({ threadId: 't-1', runId: crypto.randomUUID(), messages: [], ...input });

/** The renderer's side of a handler. Electron reads each body as a Node stream, which it destroys on a hang-up. */
export function rendererOf(handler) {
  async function read(body) {
    const response = await handler(jsonPost(body));
    return readRun(new Response(Buffer.concat(await Readable.fromWeb(response.body).toArray()), response));
  }
  return {
    send: (text) => read(runInput({ messages: [user(text)] })),
    resume: (...resume) => read(runInput({ resume })),
    load: () => read({ agUiLocal: 1, op: 'load', threadId: 't-1' }),
  };
}

/** A temporary folder that holds these files. Resolves to a function from a relative path to a real one. */
export async function diskWith(files) {
  const folder = await temporaryFolder();
  onTestFinished(folder.remove);
  const root = await realpath(folder.dir);
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  return (path = '.') => join(root, path);
}
