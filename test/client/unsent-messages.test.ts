import { expect, test, vi } from 'vitest';
import { call, finished, hostedClient, paused, plainServer, said, text, until } from '../support/client.js';
import { shop } from '../support/shop.js';

const TOO_MUCH = 'x'.repeat(2000);
const smallHost = () => hostedClient({ agent: shop().agent, maxBodyBytes: 1000 });

test('a refused message fails alone, and its reason stays up until the person moves on', async () => {
  const thread = smallHost().client.thread('t-1');
  await Promise.all([thread.send(TOO_MUCH), thread.send('behind')]);
  expect(thread.getSnapshot()).toMatchObject({ error: { status: 413 }, queued: [] });
  expect(said(thread.getSnapshot())).toEqual(['behind', 'You said: behind', TOO_MUCH]);
  await thread.send('next');
  expect(said(thread.getSnapshot())).toEqual(['behind', 'You said: behind', 'next', 'You said: next']);
});

test('an edit mends a refused message', async () => {
  const thread = smallHost().client.thread('t-1');
  await thread.send('one');
  await thread.send(TOO_MUCH);
  await thread.edit(thread.getSnapshot().messages.at(-1).id, 'two');
  expect(said(thread.getSnapshot())).toEqual(['one', 'You said: one', 'two', 'You said: two']);
});

test('the state goes with a message that an edit has mended', async () => {
  const { client, runs } = smallHost();
  const thread = client.thread('t-1');
  thread.setState({ units: 'metric' });
  await thread.send(TOO_MUCH);
  await thread.edit(thread.getSnapshot().messages[0].id, 'one');
  expect(runs().at(-1)).toMatchObject({ messages: [{ content: 'one' }], state: { units: 'metric' } });
});

test('a refused edit takes nothing back, and does not block the thread', async () => {
  const { client, open } = smallHost();
  const [thread, other] = [client.thread('t-1'), open().thread('t-1')];
  await thread.send('one');
  const [{ id }] = thread.getSnapshot().messages;
  other.subscribe(() => {});
  await until(other, { status: 'idle', messages: [{ id }, {}] });
  await other.edit(id, 'uno');

  await thread.edit(id, 'eins');
  expect(thread.getSnapshot().error).toMatchObject({ code: 'ERR_THREAD_CHANGED', status: 409 });
  await thread.send('two');
  expect(said(thread.getSnapshot())).toEqual(['uno', 'You said: uno', 'two', 'You said: two']);
});

test.each([
  ['is turned away', () => new Response('', { status: 429 })],
  ['is lost', () => Promise.reject(new TypeError('Failed to fetch'))],
])('an edit also replaces a later message whose request %s', async (_, fail) => {
  const { client } = plainServer((_, n) => (n === 2 ? fail() : [...text(`A${n}`), finished()]));
  const thread = client.thread('t-1');
  await thread.send('one');
  await thread.send('two');
  await thread.edit(thread.getSnapshot().messages[0].id, 'uno');
  expect(said(thread.getSnapshot())).toEqual(['uno', 'A3']);
});

test('a refused message leaves the history when a card is answered instead', async () => {
  const { client, inputs } = plainServer((_, n) => {
    if (n === 2) return new Response('', { status: 413 });
    return [n === 1 ? paused({ id: 'i', reason: 'confirmation' }) : finished()];
  });
  const thread = client.thread('t-1');
  await thread.send('go');
  await thread.send(TOO_MUCH);
  await thread.answer({ interruptId: 'i', status: 'resolved', payload: null });
  expect(thread.getSnapshot().status).toBe('idle');
  expect(inputs.at(-1).resume).toEqual([{ interruptId: 'i', status: 'resolved' }]);
});

test('a message that is stopped while the thread loads stays, and is sent before the next', async () => {
  const { client, runs } = smallHost();
  const thread = client.thread('t-1');
  await Promise.all([thread.send('one'), thread.stop()]);
  expect(thread.getSnapshot()).toMatchObject({ status: 'idle', messages: [{ content: 'one' }] });
  expect(runs()).toEqual([]);
  await thread.send('two');
  expect(runs()).toMatchObject([{ messages: [{ content: 'one' }] }, { messages: [{ content: 'two' }] }]);
});

test('regenerate sends a message that was stopped before it arrived, and leaves the answer before it', async () => {
  const { client, inputs } = plainServer((_, n) => (n === 2 ? new Promise(() => {}) : [...text(`A${n}`), finished()]));
  const thread = client.thread('t-1');
  await thread.send('one');
  void thread.send('two');
  await vi.waitFor(() => expect(inputs).toHaveLength(2));
  await thread.stop();
  await thread.regenerate();
  expect(said(thread.getSnapshot())).toEqual(['one', 'A1', 'two', 'A3']);
});

test('regenerate sends a first message that was stopped while the thread loaded', async () => {
  const thread = smallHost().client.thread('t-1');
  await Promise.all([thread.send('one'), thread.stop()]);
  await thread.regenerate();
  expect(said(thread.getSnapshot())).toEqual(['one', 'You said: one']);
});

test('a queued message does not bring a deleted thread back', async () => {
  const { client } = hostedClient({ agent: shop({ delayMs: 60_000 }).agent });
  const thread = client.thread('t-1');
  const sending = Promise.all([thread.send('one'), thread.send('two')]);
  await vi.waitFor(async () => expect(await client.threads.list()).toHaveLength(1), 10_000);
  await client.threads.delete('t-1');
  await sending;
  expect(await client.threads.list()).toEqual([]);
});

test('state that is not JSON is not blamed on the network', async () => {
  const thread = plainServer(() => [finished()]).client.thread('t-1');
  thread.setState({ count: Number.NaN });
  await thread.send('hi');
  expect(thread.getSnapshot().error).toMatchObject({
    code: 'ERR_STATE_REFUSED',
    message: expect.stringMatching(/count/),
  });
});

test('a dismissed call is closed if the run that was to cancel it breaks off', async () => {
  const { client, inputs } = plainServer(
    (_, n) =>
      [[...call('c', 'pay'), paused({ id: 'i', reason: 'tool_call', toolCallId: 'c' })], [], [finished()]][n - 1],
  );
  const thread = client.thread('t-1');
  await thread.send('one');
  await thread.stop();
  await thread.send('two');
  await thread.retry();
  expect(inputs[2].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
});

test('a late error stays up, and no handler runs for its calls', async () => {
  const { client } = plainServer(() => [...call('c', 'wipe'), finished(), { type: 'RUN_ERROR', message: 'No.' }]);
  const thread = client.thread('t-1');
  const handler = vi.fn();
  thread.registerTool({ name: 'wipe', handler });
  await thread.send('go');
  expect(thread.getSnapshot().status).toBe('error');
  expect(handler).not.toHaveBeenCalled();
});

test('a server that chokes on the probe is left in peace once it has served a run', async () => {
  const server = plainServer(() => [...text('hi'), finished()]);
  const choke = vi.fn(async () => new Response('', { status: 500 }));
  const fetch = (url, init) => (JSON.parse(init.body).runId ? server.fetch(url, init) : choke());
  const thread = plainServer(undefined, { fetch }).client.thread('t-1');
  for (const content of ['one', 'two', 'three']) await thread.send(content);
  expect(choke).toHaveBeenCalledTimes(2);
});
