import { expect } from 'vitest';
import { test, WORKER } from './support/fixture.js';
import { runSaying } from './support/tab.js';

const withoutServiceWorkers = () => delete Navigator.prototype.serviceWorker;

test('a page with no Service Worker runs the agent itself, on the same threads', async ({ open, points }) => {
  const usual = await open();
  await usual.say('refund');
  await usual.shows({ status: 'waiting' });

  const bare = await open('/blank');
  await bare.page.addInitScript(withoutServiceWorkers);
  await bare.page.goto(usual.page.url());
  expect(await bare.host()).toBe('page');
  await bare.click('approve');
  for (const tab of [bare, usual]) await tab.answers('Outcome: 100.');
  expect(points.count('tool refund')).toBe(1);
  expect(await bare.post(runSaying('plain fetch'))).toContain('You said: plain fetch');
});

test('over plain HTTP an approval still outlives a reload', async ({ open, site, points }) => {
  const tab = await open(site.origin.replace('127.0.0.1', 'insecure.test'));
  expect(await tab.page.evaluate(() => isSecureContext)).toBe(false);
  await tab.say('refund');
  await tab.shows({ status: 'waiting' });
  await tab.page.reload();
  await tab.click('approve');
  await tab.answers('Outcome: 100.');
  expect(points.count('tool refund')).toBe(1);
});

test('in the page, an aborted fetch fails as a real one does and cancels its run', async ({
  open,
  context,
  points,
}) => {
  await context.addInitScript(withoutServiceWorkers);
  const { page } = await open();
  const held = points.hold('model two');
  const reading = page.evaluate(async (input) => {
    window.aborter = new AbortController();
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, signal: window.aborter.signal };
    const { body } = await window.worker.fetch('/agent', { ...init, body: JSON.stringify(input) });
    return body.pipeTo(new WritableStream()).catch(({ name }) => name);
  }, runSaying('count'));
  const { abandoned } = await held;
  await page.evaluate(() => window.aborter.abort());
  expect(await reading).toBe('AbortError');
  await abandoned;
});

test('with the fallback off, the page says why there is no agent and loads none', async ({ open, context, site }) => {
  await context.addInitScript(withoutServiceWorkers);
  const tab = await open('/', { worker: { fallback: false } });
  await tab.shows({ error: expect.stringMatching(/^ERR_WORKER_UNSUPPORTED: .*HTTPS/) });
  expect(site.requests.map(({ path }) => path)).not.toContain(WORKER);
});
