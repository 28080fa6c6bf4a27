import { defineAgent, defineFrontendTool } from 'agui-local';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { call, finished, hostedClient, plainServer, said, text, until } from '../support/client.js';
import { collectGarbage } from '../support/garbage.js';
import { gate } from '../support/models.js';

const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 5 });

/** On `print` its agent waits for `late`, and then calls the page. */
function printing() {
  const late = gate();
  const print = defineFrontendTool({ name: 'print', description: 'Print.', input: z.object({}) });
  async function run(run) {
    if (run.input !== 'print') return run.text('hello');
    await run.once('late', () => late.opened);
    run.text(`Printed ${(await run.call(print, {})).value}.`);
  }
  const setup = hostedClient({ agent: defineAgent({ name: 'a', tools: [print], run }) });
  const lastWords = async (id) => said(await setup.client.threads.export(id)).at(-1);
  return { ...setup, late, lastWords, handler: vi.fn((_args, { threadId }) => threadId) };
}

test('the handler runs for a thread that was left long before its call, and the thread is then let go', async () => {
  const { client, late, handler, lastWords } = printing();
  client.registerTool({ name: 'print', handler });
  function sendAndLeave() {
    const thread = client.thread('left');
    return { left: new WeakRef(thread), sending: thread.send('print') };
  }
  const { left, sending } = sendAndLeave();
  async function useOtherThreads(prefix) {
    for (let index = 0; index < 18; index++) await client.thread(`${prefix}-${index}`).send('hi');
    await collectGarbage();
  }
  await useOtherThreads('a');
  late.open();
  await sending;
  expect(await lastWords('left')).toBe('Printed left.');
  expect(handler).toHaveBeenCalledOnce();
  // The mock holds the call's signal, and through it the thread.
  handler.mockClear();
  await useOtherThreads('b');
  expect(left.deref()).toBeUndefined();
});

test('a thread that nobody shows catches up after its connection has broken for a while', async () => {
  const timers = {
    after: (ms, act) =>
      (
        (id) => () =>
          clearTimeout(id)
      )(setTimeout(act, ms < 20_000 ? 5 : ms)),
  };
  const { open, fetch, late, handler, lastWords } = printing();
  let network = new AbortController();
  async function unreliable(url, init) {
    const { signal } = network;
    if (signal.aborted) throw new TypeError('Failed to fetch');
    const response = await fetch(url, init);
    return new Response(response.body.pipeThrough(new TransformStream(), { signal }), response);
  }
  const client = open({ fetch: unreliable, timers, history: 'host' });
  client.registerTool({ name: 'print', handler });
  const thread = client.thread('t-1');
  void thread.send('print');
  await eventually(async () => expect(await client.threads.list()).toMatchObject([{ status: 'running' }]));
  network.abort(new TypeError('terminated'));
  await until(thread, { status: 'error' });
  late.open();
  network = new AbortController();
  await eventually(async () => expect(await lastWords('t-1')).toBe('Printed t-1.'));
  expect(handler).toHaveBeenCalledOnce();
});

test('a call that is waiting is handled at registration, and a lazy thread stays unloaded', async () => {
  const { client, late, handler, bodies } = printing();
  const thread = client.thread('t-1');
  client.thread('lazy', { lazy: true });
  late.open();
  client.registerTool({ name: 'print' });
  await thread.send('print');
  await until(thread, { status: 'waiting' });
  client.registerTool({ name: 'print', handler });
  await eventually(() => expect(said(thread.getSnapshot()).at(-1)).toBe('Printed t-1.'));
  expect(bodies.filter(({ threadId }) => threadId === 'lazy')).toEqual([]);
});

test("a thread's own handler comes first, whichever was registered last", async () => {
  const { client, late, handler, lastWords } = printing();
  client.thread('own').registerTool({ name: 'print', handler: () => 'here' });
  client.registerTool({ name: 'print', handler });
  late.open();
  for (const id of ['own', 'other']) await client.thread(id).send('print');
  expect([await lastWords('own'), await lastWords('other')]).toEqual(['Printed here.', 'Printed other.']);
});

test('a plain server is told of the tool in every thread, until it is unregistered', async () => {
  const { client, inputs } = plainServer(({ messages, tools }) => [
    ...(tools.length > 0 && messages.at(-1).role === 'user' ? call('c', 'print') : text('done')),
    finished(),
  ]);
  const handler = (_args, { threadId }) => threadId;
  const unregister = client.registerTool({ name: 'print', description: 'Print.', handler });
  client.thread('b').registerTool({ name: 'print' });
  await Promise.all(['a', 'b'].map((id) => client.thread(id).send('go')));
  for (const id of ['a', 'b']) expect(client.thread(id).getSnapshot().toolCalls).toMatchObject([{ result: id }]);
  expect(inputs.map(({ tools }) => tools[0].description)).toEqual(Array(4).fill('Print.'));
  unregister();
  await client.thread('a').send('again');
  expect(inputs.at(-1).tools).toEqual([]);
});
