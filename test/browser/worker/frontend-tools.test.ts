import { expect } from 'vitest';
import { killWorkers } from '../support/chromium.js';
import { test } from './support/fixture.js';

test.for([
  { kind: 'an idempotent handler runs again', tool: 'measure', runs: 2, answer: 'Outcome: done.' },
  { kind: 'any other handler ends as outcome-unknown', tool: 'print', runs: 1, answer: 'Outcome: outcome-unknown.' },
])('after a reload in its middle, $kind', async ({ tool, runs, answer }, { open, points }) => {
  const tab = await open();
  const held = points.hold(`handler ${tool}`);
  await tab.say(tool);
  await held;
  await tab.page.reload();
  await tab.answers(answer);
  await tab.say('next');
  await tab.answers('You said: next');
  expect(points.count(`handler ${tool}`)).toBe(runs);
});

test('with two tabs and a reload before the call arrives, its handler runs once', async ({ open, points }) => {
  const tabs = [await open(), await open()];
  await tabs[1].shows({ status: 'idle' });
  const held = points.hold('model tool-call');
  await tabs[0].say('print');
  await held;
  await tabs[1].shows({ status: 'running' });
  await tabs[0].page.reload();
  for (const tab of tabs) await tab.shows({ status: 'running' });
  (await held).release();
  for (const tab of tabs) await tab.shows({ status: 'idle', said: ['print', 'Outcome: done.'] });
  expect(points.count('handler print')).toBe(1);
});

test('a tab that is closed in the middle of a handler leaves the thread to another', async ({ open, points }) => {
  const first = await open();
  const held = points.hold('handler print');
  await first.say('print');
  await held;
  const second = await open();
  await second.shows({ calls: [expect.stringMatching(/^print/)] });
  await first.page.close();
  await second.answers('Outcome: outcome-unknown.');
  expect(points.count('handler print')).toBe(1);
});

test('a date picker is there again after a reload, and its answer continues the run', async ({ open }) => {
  const tab = await open();
  await tab.say('pick_date');
  await tab.shows({ status: 'waiting', date: '1 March' });
  await killWorkers(tab.page);
  await tab.page.reload();
  await tab.click('date');
  await tab.answers('Outcome: 1 March.');
});
