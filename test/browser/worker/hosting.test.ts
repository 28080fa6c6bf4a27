import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { reply, serveSite } from '../support/site.js';
import { buildFixture, test, WORKER } from './support/fixture.js';
import { runSaying } from './support/tab.js';

test('apps at / and /repo/pr-7/ each get a worker and threads of their own', async ({ open, site, app }) => {
  site.mounts['/repo/pr-7/'] = app.dir;
  const top = await open('/', { say: 'top' });
  await top.answers('You said: top');

  const nested = await open('/repo/pr-7/', { say: 'absolute' });
  await nested.shows({ status: 'idle', said: ['absolute', 'You said: absolute'] });
  const relative = await open('/repo/pr-7/', { say: 'relative', url: 'agent' });
  await relative.shows({ status: 'idle', said: ['absolute', 'You said: absolute', 'relative', 'You said: relative'] });

  await (await open()).shows({ status: 'idle', said: ['top', 'You said: top'] });
  expect([await top.host(), await nested.host()]).toEqual(['worker', 'worker']);
  expect(await top.workers()).toEqual([WORKER, `/repo/pr-7${WORKER}`]);
});

test('an app built for a fixed base works from a deep route', async ({ open, site }) => {
  const app = await buildFixture({ base: '/shop/' });
  onTestFinished(app.remove);
  site.mounts['/shop/'] = app.dir;
  site.mounts['/shop/orders/7'] = reply('text/html', await readFile(join(app.dir, 'index.html')));
  const tab = await open('/shop/orders/7', { say: 'hi' });
  await tab.answers('You said: hi');
  expect(await tab.workers()).toEqual([`/shop${WORKER}`]);
});

test.for([
  { url: '/missing.js', code: 'ERR_WORKER_NOT_FOUND', fix: 'Serve the built worker there' },
  { url: '/html.js', code: 'ERR_WORKER_NOT_JAVASCRIPT', fix: 'is text/html. Serve the built worker there' },
  { url: '/assets/sw.js', code: 'ERR_WORKER_SCOPE', fix: "from the app's top folder" },
  { url: '/throws.js', code: 'ERR_WORKER_FAILED', fix: 'must call serveAgent() and not throw' },
])('the script $url gives $code and its fix', async ({ url, code, fix }, { open, site, context }) => {
  site.mounts['/html.js'] = reply('text/html', '<!doctype html>');
  site.mounts['/throws.js'] = reply('text/javascript', 'throw new Error("broken")');
  const unhandled = [];
  context.on('weberror', (error) => error.page() && unhandled.push(error.error()));
  const tab = await open('/', { worker: { url }, say: 'hi' });
  await tab.shows({ status: 'error', error: expect.stringMatching(`^${code}: `) });
  expect(unhandled).toEqual([]);
  expect(await tab.host()).toEqual({ code, message: expect.stringContaining(fix) });
});

test('a script that was missing is tried again by the next request', async ({ open, site }) => {
  site.mounts[WORKER] = (_request, response) => response.writeHead(503).end();
  const tab = await open();
  await tab.shows({ error: expect.stringContaining('ERR_WORKER_NOT_FOUND') });
  delete site.mounts[WORKER];
  await tab.say('hi');
  await tab.answers('You said: hi');
});

test('changing only the URL moves the app to a backend', async ({ open, site }) => {
  const events = [
    { type: 'RUN_STARTED', threadId: 't', runId: 'r' },
    { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'From the backend' },
    { type: 'RUN_FINISHED', threadId: 't', runId: 'r' },
  ];
  site.mounts['/api/chat'] = reply(
    'text/event-stream',
    events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''),
  );
  const tab = await open('/', { url: '/api/chat', say: 'hi' });
  await tab.answers('From the backend');
});

test('a form posted from another site starts nothing', async ({ open, site, points }) => {
  const tab = await open();
  await tab.shows({ status: 'idle' });
  // A text/plain form sends `name=value`, which here is a whole, valid request.
  const name = JSON.stringify({ ...runSaying('ship it'), padding: '' }).slice(0, -2);
  const form = `<form method="post" enctype="text/plain" action="${site.origin}/agent">
    <input type="hidden" name='${name}' value='"}'><button id="post">Post</button></form>`;
  const other = await serveSite({ '/': reply('text/html', form) });
  onTestFinished(other.close);

  const { page } = await open(other.origin);
  const [response] = await Promise.all([page.waitForResponse(`${site.origin}/agent`), page.click('#post')]);
  expect(response.status()).toBe(403);
  expect(JSON.parse(await tab.post({ agUiLocal: 1, op: 'list' }))).toEqual({ threads: [] });
  expect(points.count('model tool-call')).toBe(0);
});
