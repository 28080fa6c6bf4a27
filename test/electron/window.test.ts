import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { _electron } from 'playwright-core';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../browser/support/chromium.js';
import { diskWith, electronRequest, ORIGIN } from './support/electron.js';
import { buildExample, EXAMPLE, startDesk } from './support/example.js';

/** Found by hand, because importing the `electron` package downloads the binary. */
async function installedElectron() {
  const home = join(EXAMPLE, 'node_modules/electron');
  const name = await readFile(join(home, 'path.txt'), 'utf8').catch(() => undefined);
  return name && join(home, 'dist', name);
}

/** Chromium has no app:// scheme, so this carries its requests to the handler, and the responses back. */
async function bridgeTo(currentHandler) {
  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const headers = { accept: request.headers.accept, 'content-type': request.headers['content-type'] };
    const body = method === 'POST' && Buffer.concat(await request.toArray());
    const reply = await currentHandler()(electronRequest(ORIGIN + url, { method, headers, body }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    await pipeline(Readable.fromWeb(reply.body), response).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** `launch` starts the app, ending the one before, and resolves to its page. */
async function approvesAfterRestart(disk, launch) {
  const notes = disk('chosen/notes.txt');
  let page = await launch();
  await page.getByRole('button', { name: /^Write "Call back/ }).click();
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  page = await launch();
  expect(existsSync(notes)).toBe(false);
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByRole('log').getByText('I saved notes.txt.').waitFor();
  expect(await readFile(notes, 'utf8')).toBe('Call back about o-7');
  return page;
}

const SLOW = { timeout: 120_000 };

beforeAll(buildExample);

test('in Chromium, the built page keeps to its policy, and has a write approved after a restart', SLOW, async () => {
  const disk = await diskWith({ 'chosen/old.txt': '' });
  let desk;
  const origin = await bridgeTo(() => desk.handler);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const complaints = [];
  page.on('pageerror', ({ message }) => complaints.push(message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));

  await approvesAfterRestart(disk, async () => {
    await page.goto('about:blank');
    await desk?.quit();
    desk = startDesk(disk, { pageFolder: join(EXAMPLE, 'dist/renderer') });
    await page.goto(origin);
    return page;
  });
  expect(complaints).toEqual([]);
  await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow(/Content Security Policy/);
});

test('in Electron, a write is approved after a restart, from a page without Node', SLOW, async ({ skip }) => {
  const executablePath = await installedElectron();
  if (!executablePath) {
    console.warn("Skipped: Electron's binary is not installed. Run `npx install-electron` in demo/electron.");
    skip();
  }
  const disk = await diskWith({ 'chosen/old.txt': '' });
  const args = [EXAMPLE, `--folder=${disk('chosen')}`, `--user-data-dir=${disk('profile')}`];
  let app;
  onTestFinished(() => app?.close());

  const page = await approvesAfterRestart(disk, async () => {
    await app?.close();
    app = await _electron.launch({ executablePath, args });
    return app.firstWindow();
  });
  const seen = await page.evaluate(() => [location.origin, typeof require, typeof process, window.open('/')]);
  expect(seen).toEqual([ORIGIN, 'undefined', 'undefined', null]);
});
