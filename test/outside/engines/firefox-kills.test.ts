import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { FIREFOX } from '../../browser/support/engines.js';
import { workersAreGone } from '../../browser/worker/support/tab.js';
import { testIn } from './fixture.js';

// Firefox has no command to kill a worker. With these it kills one that has had no event for two seconds, busy or not.
const IMPATIENT = { 'dom.serviceWorkers.idle_timeout': 1000, 'dom.serviceWorkers.idle_extended_timeout': 1000 };

const test = testIn({ ...FIREFOX, launch: () => FIREFOX.launch(IMPATIENT) }).extend({
  /** Sends the worker events from a tab of its own, so that it dies only during `letDie`, and not whenever a step is slow. */
  async worker({ visit }, use) {
    const { page } = await visit('/blank');
    let phase = 'sending';
    const send = async () => (await navigator.serviceWorker.getRegistration())?.active?.postMessage('stay');
    const sending = (async () => {
      for (; phase !== 'ended'; await sleep(100)) if (phase === 'sending') await page.evaluate(send);
    })();
    await use({
      async letDie() {
        phase = 'silent';
        await workersAreGone(page);
        phase = 'sending';
      },
    });
    phase = 'ended';
    await sending;
  },
});

test('in Firefox, an approval outlives its tab and its worker, and its refund runs once', async ({
  visit,
  points,
  worker,
}) => {
  const first = await visit('/?say=refund');
  await first.shows({ status: 'waiting', card: expect.stringContaining('{"amount":100}') });
  const { card } = await first.view();
  expect(await first.host()).toBe('worker');
  await first.page.close();
  await worker.letDie();

  const second = await visit();
  await second.shows({ status: 'waiting', card });
  await second.click('approve');
  await second.answers('Outcome: 100.');
  expect([points.count('tool order_total'), points.count('tool refund')]).toEqual([1, 1]);
});

test('in Firefox, the page continues a run whose worker is killed mid-stream or mid-tool', async ({
  visit,
  points,
  worker,
}) => {
  // Neither is ever released, so only a new worker can finish.
  const [streaming, shipping] = ['model three', 'tool ship'].map(points.hold);
  const tab = await visit('/?say=count');
  await streaming;
  await worker.letDie();
  await tab.shows({ status: 'idle', said: ['count', 'one two three four'] });
  await tab.say('ship it');
  await shipping;
  await worker.letDie();
  await tab.answers('Outcome: outcome-unknown.');
  expect(points.count('tool ship')).toBe(1);
});
