import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { hardReload, killWorkers } from '../support/chromium.js';
import { reply } from '../support/site.js';
import { test as fixtureTest, sharedBuild } from '../worker/support/fixture.js';
import { POLLING } from '../worker/support/tab.js';

const test = fixtureTest.extend({ app: sharedBuild({ root: fileURLToPath(new URL('app', import.meta.url)) }) });

function tabOf(page) {
  const look = () =>
    page.evaluate(() => {
      const { status, messages } = tab.thread.getSnapshot();
      const aborted = tab.signals.map((signal) => signal.aborted);
      return {
        status,
        said: messages.map(({ content }) => content),
        model: lent.getSnapshot(),
        loads: tab.loads,
        aborted,
      };
    });
  return {
    page,
    say: (text) => page.evaluate((text) => void tab.thread.send(text), text),
    shows: (expected) => expect.poll(look, POLLING).toMatchObject(expected),
  };
}

test('one tab loads the model and every tab sees its progress; it outlives a killed worker', async ({ open }) => {
  const lender = tabOf((await open('/', { name: 'A', slow: '' })).page);
  await lender.say('one');
  await lender.shows({ loads: 1 });
  const other = tabOf((await open('/', { name: 'B' })).page);
  for (const each of [lender, other]) await each.shows({ model: { status: 'loading', progress: 0.5 } });
  await killWorkers(lender.page);
  await lender.page.evaluate(() => tab.finishLoad());
  await other.shows({ status: 'idle', said: ['one', 'A answers.'], model: { status: 'ready' } });

  await killWorkers(lender.page);
  await other.say('two');
  await other.shows({ said: ['one', 'A answers.', 'two', 'A answers.'], loads: 0 });
  await lender.shows({ loads: 1 });
});

test("a stop aborts the generation, and so does the worker's death", async ({ open }) => {
  const { page, say, shows } = tabOf((await open('/', { name: 'A', holds: '' })).page);
  await say('one');
  await shows({ said: ['one', 'A'], aborted: [false] });
  await page.evaluate(() => tab.thread.stop());
  await shows({ status: 'idle', aborted: [true] });

  await say('two');
  await shows({ said: ['one', 'A', 'two', 'A'], aborted: [true, false] });
  await killWorkers(page);
  await shows({ said: ['one', 'A', 'two', 'A'], aborted: [true, true, false], loads: 1 });
});

test('when the lending tab closes in mid-answer, another makes the step again', async ({ open }) => {
  const lender = tabOf((await open('/', { name: 'A', holds: '' })).page);
  await lender.page.evaluate(() => lent.load());
  const other = tabOf((await open('/', { name: 'B' })).page);
  await other.say('one');
  await other.shows({ said: ['one', 'A'] });
  await lender.page.close();
  await other.shows({ status: 'idle', said: ['one', 'B answers.'], loads: 1 });
  await other.page.reload();
  await other.shows({ status: 'idle', said: ['one', 'B answers.'], model: { status: 'idle' } });
});

test('the only tab can reload in mid-answer', async ({ open }) => {
  const { page, say, shows } = tabOf((await open('/', { name: 'A', holds: '' })).page);
  await say('one');
  await shows({ said: ['one', 'A'] });
  await page.goto(new URL('/?name=B', page.url()).href);
  await shows({ status: 'idle', said: ['one', 'B answers.'] });
});

test.for([
  ['side by side', '/first/', '/second/'],
  ["where the second is first visited under the other's worker", '/', '/nested/'],
])('two apps each use their own model of one name, %s', async ([, firstPath, secondPath], { open, site, app }) => {
  for (const path of [firstPath, secondPath]) site.mounts[path] = app.dir;
  const first = tabOf((await open(firstPath, { name: 'A' })).page);
  await first.say('one');
  await first.shows({ status: 'idle', said: ['one', 'A answers.'] });
  const second = tabOf((await open(secondPath, { name: 'B' })).page);
  await second.page.evaluate(() => tab.worker.ready);
  await second.shows({ model: { status: 'idle' } });
  await second.say('two');
  await second.shows({ status: 'idle', said: ['two', 'B answers.'], loads: 1 });
  await first.say('three');
  await first.shows({ said: ['one', 'A answers.', 'three', 'A answers.'], loads: 1 });
});

test('a model that is loaded before the first visit has its worker is not loaded again', async ({ open }) => {
  const lender = tabOf((await open('/', { name: 'A', eager: '' })).page);
  await lender.page.evaluate(() => tab.worker.ready);
  const other = tabOf((await open('/', { name: 'B', eager: '' })).page);
  await other.say('one');
  await other.shows({ status: 'idle', said: ['one', 'A answers.'], model: { status: 'ready' }, loads: 0 });
  await lender.shows({ loads: 1 });
});

test('a tab that is reloaded past its worker finds the lender again', async ({ open }) => {
  const lender = tabOf((await open('/', { name: 'A' })).page);
  await lender.say('one');
  await lender.shows({ status: 'idle', loads: 1 });
  const other = tabOf((await open('/', { name: 'B', eager: '' })).page);
  await hardReload(other.page);
  await other.shows({ model: { status: 'ready' }, loads: 0 });
});

async function answersInThePage(page) {
  const { say, shows } = tabOf(page);
  expect(await page.evaluate(() => tab.worker.ready)).toBe('page');
  await say('one');
  await shows({ status: 'idle', said: ['one', 'A answers.'] });
}

test('it works where the agent runs in the page', async ({ open, context }) => {
  await context.addInitScript(() => delete Navigator.prototype.serviceWorker);
  await answersInThePage((await open('/', { name: 'A' })).page);
});

test('and over plain HTTP, where there are no Web Locks', async ({ open, site }) => {
  await answersInThePage((await open(site.origin.replace('127.0.0.1', 'insecure.test'), { name: 'A' })).page);
});

test('and in a sandboxed frame, which may not use them', async ({ open, site, context }) => {
  site.mounts['/outer'] = reply('text/html', '<iframe sandbox="allow-scripts" src="/?name=A"></iframe>');
  await context.route('**/*.js', async (route) =>
    route.fulfill({
      response: await route.fetch(),
      headers: { 'content-type': 'text/javascript', 'access-control-allow-origin': '*' },
    }),
  );
  await answersInThePage((await open('/outer')).page.frames()[1]);
});
