import { expect } from 'vitest';
import { launchFirefox, NO_FIREFOX, skipsFirefox } from '../support/firefox.js';
import { test as chromiumTest } from './support/fixture.js';
import { tabOf, workersAreGone } from './support/tab.js';

// Firefox has no command to kill a worker. With these it kills one that has had no event for two seconds, busy or not.
const IMPATIENT = { 'dom.serviceWorkers.idle_timeout': 1000, 'dom.serviceWorkers.idle_extended_timeout': 1000 };

const test = chromiumTest.extend({
  firefox: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const browser = skipsFirefox ? undefined : await launchFirefox(IMPATIENT);
      await use(browser);
      await browser?.close();
    },
    { scope: 'file' },
  ],
  async visit({ firefox, site, skip }, use) {
    skip(skipsFirefox, NO_FIREFOX);
    await use(async (path = '/') => {
      const page = await firefox.newPage();
      await page.goto(site.origin + path);
      return tabOf(page);
    });
  },
});

test('in Firefox, an approval outlives its tab and its worker, and its refund runs once', async ({ visit, points }) => {
  const first = await visit('/?say=refund');
  await first.shows({ status: 'waiting', card: expect.stringContaining('{"amount":100}') });
  const { card } = await first.view();
  expect(await first.host()).toBe('worker');
  await first.page.close();
  await workersAreGone((await visit('/blank')).page);

  const second = await visit();
  await second.shows({ status: 'waiting', card });
  await second.click('approve');
  await second.answers('Outcome: 100.');
  expect([points.count('tool order_total'), points.count('tool refund')]).toEqual([1, 1]);
});

test('in Firefox, the page continues a run whose worker is killed mid-stream or mid-tool', async ({
  visit,
  points,
}) => {
  // Neither is ever released, so only a new worker can finish.
  points.hold('model three');
  points.hold('tool ship');
  const tab = await visit('/?say=count');
  await tab.shows({ status: 'idle', said: ['count', 'one two three four'] });
  await tab.say('ship it');
  await tab.answers('Outcome: outcome-unknown.');
  expect(points.count('tool ship')).toBe(1);
});
