import { HttpAgent } from '@ag-ui/client';
import { defineAgent } from 'agui-local';
import { expect, test } from 'vitest';
import { said } from '../support/client.js';
import { shop } from '../support/shop.js';
import { decide, eventually, start } from './support.js';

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
