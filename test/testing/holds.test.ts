import { HttpAgent } from '@ag-ui/client';
import { defineAgent } from 'agui-local';
import { expect, test } from 'vitest';
import { said, text, until } from '../support/client.js';
import { shop } from '../support/shop.js';
import { decide, eventually, run, start, threadOn, twoCards } from './support.js';

test('a run is walked from point to point, and nothing runs ahead of the page', async () => {
  const { thread, now, hold, held, release, executions } = await start({ agent: shop().agent, hold: 'start' });
  const sending = thread.send('refund');
  await held();
  expect([now().status, said(now())]).toEqual(['running', ['refund']]);

  hold({ text: 'me lo' });
  await held();
  expect(said(now()).at(-1)).toBe('Let me lo');

  hold({ args: 'order_total' });
  await held();
  expect(now().toolCalls).toMatchObject([{ status: 'streaming' }]);
  expect(now().messages.at(-1).toolCalls[0].function.arguments).toBe('{"orderId');
  expect(executions).toEqual([]);

  hold({ result: 'order_total' });
  await held();
  expect(now().toolCalls).toMatchObject([{ status: 'running', args: { orderId: 'o-7' } }]);

  hold('end');
  await held();
  expect(now()).toMatchObject({ status: 'running', interrupts: [], toolCalls: [{ result: 100 }, { name: 'refund' }] });

  release();
  await sending;
  expect(now().status).toBe('waiting');
});

test('a hold waits through a pause for a point in the next run', async () => {
  const { thread, now, held } = await start({ agent: shop().agent, hold: { result: 'refund' } });
  const holding = held();
  await thread.send('refund');
  void decide(thread, true);
  await holding;
  expect(now().toolCalls.at(-1)).toMatchObject({ name: 'refund', status: 'running' });
});

test('Stop at a hold cancels a live run, and keeps the text so far', async () => {
  const { thread, now, held } = await start({ agent: shop().agent, hold: { text: 'said: one ' } });
  void thread.send('one two three');
  await held();
  await thread.stop();
  expect(now()).toMatchObject({ status: 'idle', outcome: 'cancelled' });
  expect(said(now()).at(-1)).toBe('You said: one ');

  await thread.send('again');
  expect(said(now()).at(-1)).toBe('You said: again');
});

test("plain code is held inside a call's arguments, and Stop there runs no tool", async () => {
  const { orderTotal } = shop();
  const agent = defineAgent({ name: 'a', run: (run) => run.call(orderTotal, { orderId: 'o-1234567890123456' }) });
  const { thread, now, held, executions } = await start({ agent, hold: { args: 'order_total' } });
  void thread.send('go');
  await held();
  expect(now().toolCalls).toMatchObject([{ status: 'streaming', args: { orderId: 'o-12' } }]);
  await thread.stop();
  expect([now().outcome, executions]).toEqual(['cancelled', []]);
});

test("a frontend call's arguments can be held too", async () => {
  const { thread, now, held } = await start({ agent: shop().agent, hold: { args: 'pick_date' } });
  thread.registerTool({ name: 'pick_date' });
  void thread.send('book');
  await held();
  expect(now()).toMatchObject({ toolCalls: [{ status: 'streaming' }], pendingCalls: [] });
});

test('a point that the history has passed holds nothing up', async () => {
  const { thread, now } = await start({ agent: shop().agent, history: ['refund'], hold: { args: 'refund' } });
  await decide(thread, true);
  expect(said(now()).at(-1)).toBe('Refunded 100.');
});

test('a point that never comes is named', async () => {
  const { thread, held } = await start({ agent: shop().agent, hold: { text: 'absent' } });
  void thread.send('hi');
  await expect(held()).rejects.toThrow('The turn ended without reaching {"text":"absent"}.');
});

test('a stock client that hangs up at a hold cancels its run, and can run again', async () => {
  const { fetch, held, executions, client } = await start({ agent: shop().agent, hold: { text: 'Let me ' } });
  const initialMessages = [{ id: 'm-1', role: 'user', content: 'refund' }];
  const official = new HttpAgent({ url: '/any', threadId: 't', fetch, initialMessages });
  const running = official.runAgent();
  await held();
  official.abortRun();
  await running;
  await eventually(() => expect(client.thread('t').getSnapshot().outcome).toBe('cancelled'));
  expect(executions).toEqual([]);

  official.addMessage({ id: 'm-2', role: 'user', content: 'again' });
  await official.runAgent({ abortController: new AbortController() });
  expect(said(official).at(-1)).toBe('You said: again');
});

test('a message is queued at a hold, and its own run is walked from point to point', async () => {
  const { thread, now, hold, held, release, executions } = await start({ agent: shop().agent, hold: 'start' });
  void thread.send('hi');
  await held();
  const sending = thread.send('refund');
  await until(thread, { queued: [{ content: 'refund' }] });

  hold('end');
  await held();
  expect([said(now()), now().queued.length]).toEqual([['hi', 'You said: hi'], 1]);

  hold('start');
  await held();
  expect([said(now()), now().queued, executions]).toEqual([['hi', 'You said: hi', 'refund'], [], []]);

  hold({ args: 'order_total' });
  await held();
  expect([now().toolCalls[0].status, executions]).toEqual(['streaming', []]);
  release();
  await sending;
  expect(now().status).toBe('waiting');
});

test.each(['agent', 'recording'])('%s: a hold waits through a turn for the message behind it', async (backend) => {
  const recording = [run(...text('You said: one', 'a')), run(...text('You said: two', 'b'))];
  const source = backend === 'agent' ? { agent: shop().agent } : { recording };
  const { thread, now, held } = await start({ ...source, hold: { text: 'two' } });
  void thread.send('one');
  void thread.send('two');
  await held();
  expect([now().status, said(now())]).toEqual(['running', ['one', 'You said: one', 'two', 'You said: two']]);
});

test('a queued message that is withdrawn at a hold never runs', async () => {
  const { fetch, held, release } = await start({ agent: shop().agent, hold: { text: 'You ' } });
  const replies = [];
  const thread = threadOn((url, init) => fetch(url, init).finally(() => replies.push(JSON.parse(init.body).op)));
  const now = thread.getSnapshot;
  void thread.send('one');
  await held();
  void thread.send('two');
  await until(thread, { queued: [{ content: 'two' }] });
  const withdrawing = thread.withdraw(now().queued[0].id);
  await eventually(() => expect(replies).toContain('withdraw'));
  release();
  await withdrawing;
  expect([now().error, said(now())]).toEqual([undefined, ['one', 'You said: one']]);
});

test("the second card's tool waits while the first one's result is held", async () => {
  const test = await start({ agent: twoCards(), history: ['both'], hold: { result: 'pay' } });
  const { thread, now, held, release, executions, requests } = test;
  void decide(thread, true);
  await held();
  const answering = decide(thread, true);
  await eventually(() => expect(requests).toHaveLength(2));
  expect(executions).toMatchObject([{ args: { order: 'a' } }]);
  release();
  await answering;
  expect(said(now()).at(-1)).toBe('Got a and b.');
});

test.each(['start', 'end'])('a hold at %s does not hold up a page that only opens a thread', async (point) => {
  const { fetch, held, thread } = await start({ agent: shop().agent, history: ['hi'], threadId: 't', hold: point });
  const holding = held();
  await until(threadOn(fetch), { status: 'idle', messages: { length: 2 } });
  void thread.send('again');
  await holding;
  expect(said(thread.getSnapshot()).at(-1)).toBe(point === 'start' ? 'again' : 'You said: again');
});

test.for([
  ['a refused request', { agent: shop().agent, fault: 'http-error' }],
  ['a cut stream', { agent: shop().agent, fault: 'cut-stream' }],
  ['a recording that breaks off', { recording: run(...text('Hello')).slice(0, -1) }],
  [
    'a message that was not recorded',
    { recording: { version: 1, runs: [{ request: { message: 'bye' }, events: run().map((event) => ({ event })) }] } },
  ],
])('a point that never comes is named after %s', async ([, options]) => {
  const { thread, held } = await start({ ...options, hold: 'end' });
  void thread.send('hi');
  await expect(held()).rejects.toThrow('The turn ended without reaching "end".');
});
