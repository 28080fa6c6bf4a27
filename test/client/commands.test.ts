import { agUi, defineAgent, defineFrontendTool } from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { mortalHost } from '../durability/support/mortal-host.js';
import { toolOf } from '../support/agents.js';
import { hostedClient, said, until } from '../support/client.js';
import { user } from '../support/host.js';
import { calls, finish, gate, mockModel, modelOfSteps, says } from '../support/models.js';
import { shop } from '../support/shop.js';

const approve = ({ id }, more = {}) => ({ interruptId: id, status: 'resolved', payload: { approved: true, ...more } });

/** A thread that is on screen and has loaded. */
async function watched(client, threadId = 't-1') {
  const thread = client.thread(threadId);
  thread.subscribe(() => {});
  await vi.waitFor(() => expect(thread.getSnapshot().status).not.toBe('loading'), 10_000);
  return thread;
}

/** Echoes each message, and holds its answer to `slow` back until `goOn` is called. */
function echo() {
  const held = gate();
  const model = mockModel(async function* ({ prompt }) {
    const { text } = prompt.at(-1).content.at(-1);
    yield { type: 'text-delta', id: '0', delta: `re: ${text}` };
    if (text === 'slow') await held.opened;
    yield finish();
  });
  return { agent: defineAgent({ name: 'echo', model }), model, goOn: held.open };
}

/** Counts the bytes of the replies that pass through a `fetch`. */
function metered(fetch) {
  const chunks = [];
  const meter = async (url, init) => {
    const response = await fetch(url, init);
    const counting = new TransformStream({
      transform(chunk, controller) {
        chunks.push(chunk.length);
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(counting), response);
  };
  return { meter, take: () => chunks.splice(0) };
}
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

describe('two cards', () => {
  function twoRefunds() {
    const { tools, refunds } = shop();
    const both = [64, 30].flatMap((amount) => calls('refund', { orderId: `o-${amount}`, amount }));
    const agent = defineAgent({ name: 'a', model: modelOfSteps(both, says('done')), tools });
    return { ...hostedClient({ agent }), refunds };
  }

  test('an answer to one stands through a reload, and the other is left', async () => {
    const { client, open, host, refunds } = twoRefunds();
    const thread = client.thread('t-1');
    await thread.send('go');
    await thread.answer(approve(thread.getSnapshot().interrupts[0], { editedArgs: { orderId: 'o-64', amount: 10 } }));
    client.close();
    host.restart();

    expect((await watched(open())).getSnapshot()).toMatchObject({
      status: 'waiting',
      interrupts: [{ metadata: { 'agui-local': { toolCall: { args: { amount: 30 } } } } }],
      toolCalls: [{ status: 'done', result: { refunded: 10 } }, { status: 'waiting' }],
    });
    expect(refunds).toEqual([{ orderId: 'o-64', amount: 10 }]);
  });

  test('two tabs can each answer one', async () => {
    const { client, open, refunds } = twoRefunds();
    await client.thread('t-1').send('go');
    const tabs = [await watched(client), await watched(open())];
    await Promise.all(tabs.map((tab, index) => tab.answer(approve(tab.getSnapshot().interrupts[index]))));
    for (const tab of tabs) await until(tab, { status: 'idle', interrupts: [], error: undefined });
    expect(refunds.map(({ amount }) => amount).sort()).toEqual([30, 64]);
  });

  test('one whose edit is turned down stays on screen, and says why', async () => {
    const { open } = twoRefunds();
    const timers = { after: () => () => {} };
    const thread = await watched(open({ timers }));
    await thread.send('go');
    const counts = new Set();
    thread.subscribe(() => counts.add(thread.getSnapshot().interrupts.length));
    await thread.answer(approve(thread.getSnapshot().interrupts[0], { editedArgs: { orderId: 'o-64', amount: 0 } }));
    expect([...counts]).toEqual([2]);
    expect(thread.getSnapshot().interrupts[0].metadata['agui-local'].error).toMatch(/amount/);
  });

  test('an answer to a thread that the host does not have is an error', async () => {
    const { client, host, refunds } = twoRefunds();
    const thread = client.thread('t-1');
    await thread.send('go');
    host.restart({ sessions: memorySessions() });
    await thread.answer(approve(thread.getSnapshot().interrupts[0]));
    expect(thread.getSnapshot()).toMatchObject({ status: 'error', error: { code: 'ERR_THREAD_NOT_FOUND' } });
    expect([refunds, await client.threads.list()]).toEqual([[], []]);
  });
});

describe('a queued message', () => {
  async function withQueued() {
    const { agent, model, goOn } = echo();
    const hosted = hostedClient({ agent });
    const thread = await watched(hosted.client);
    void thread.send('slow');
    await until(thread, { messages: [{}, { content: 're: slow' }] });
    void thread.send('next');
    await until(thread, { queued: [{ content: 'next' }] });
    return { ...hosted, thread, model, goOn };
  }

  test('shows in another tab, and is answered though every page has gone', async () => {
    const { client, open, model, goOn } = await withQueued();
    client.close();
    const other = open();
    expect((await watched(other)).getSnapshot().queued).toMatchObject([{ content: 'next' }]);
    other.close();
    goOn();
    await vi.waitFor(() => expect(model.requests).toHaveLength(2), 10_000);
    await until(await watched(open()), { status: 'idle', queued: [], messages: [{}, {}, {}, { content: 're: next' }] });
  });

  test('can be withdrawn from another tab, but not once it has been answered', async () => {
    const { thread, open, goOn } = await withQueued();
    const other = await watched(open());
    const withdrawing = other.withdraw(other.getSnapshot().queued[0].id);
    await until(thread, { queued: [] });
    goOn();
    await withdrawing;
    expect(said(other.getSnapshot())).toEqual(['slow', 're: slow']);

    await other.withdraw(other.getSnapshot().messages[0].id);
    expect(other.getSnapshot().error).toMatchObject({ code: 'ERR_MESSAGE_NOT_QUEUED' });
  });

  test('goes with its thread when another tab deletes that', async () => {
    const { thread, open, model } = await withQueued();
    await open().threads.delete('t-1');
    await until(thread, { status: 'idle', messages: [], queued: [] });
    expect([await open().threads.list(), model.requests.length]).toEqual([[], 1]);
  });
});

test('a message that is sent during a delete begins the thread anew', async () => {
  const { client, open } = hostedClient({ agent: echo().agent });
  const thread = client.thread('t-1');
  await thread.send('old');
  await Promise.all([client.threads.delete('t-1'), thread.send('new')]);
  expect(said((await watched(open())).getSnapshot())).toEqual(['new', 're: new']);
});

test('a page that has not heard of a delete is refused aloud, and its message stays on screen', async () => {
  const { client, host } = hostedClient({ agent: echo().agent });
  const thread = client.thread('t-1');
  await thread.send('old');
  await host.operation('delete');
  await thread.send('late');
  expect(thread.getSnapshot()).toMatchObject({
    error: { code: 'ERR_THREAD_NOT_FOUND' },
    messages: [user('late', expect.any(String))],
  });
  expect(await client.threads.list()).toEqual([]);
  await thread.retry();
  expect(said(thread.getSnapshot())).toEqual(['late', 're: late']);
});

test('an edit from a device that is behind is refused, and the device catches up', async () => {
  const { client, host } = hostedClient({ agent: echo().agent });
  const thread = client.thread('t-1');
  await thread.send('one');
  await host.send('from elsewhere');
  await thread.edit(thread.getSnapshot().messages[0].id, 'uno');
  expect(thread.getSnapshot().error).toMatchObject({ code: 'ERR_THREAD_CHANGED' });
  expect(said(thread.getSnapshot())).toEqual(['one', 're: one', 'from elsewhere', 're: from elsewhere']);
});

test('tabs that only open a crashed thread run nothing, until a person retries', async () => {
  const sessions = memorySessions();
  const execute = vi.fn().mockReturnValueOnce(gate().opened).mockResolvedValue('found');
  const tools = [toolOf('find', execute, { idempotent: true })];
  const agent = defineAgent({ name: 'a', model: modelOfSteps(calls('find', {}), says('done')), tools });
  const dying = mortalHost(sessions, { agent });
  void dying.hear(dying.post({ messages: [user('go')] }));
  await vi.waitFor(() => expect(execute).toHaveBeenCalled(), 10_000);
  dying.life.kill();

  const { client, open, runs } = hostedClient({ agent, sessions });
  const tabs = await Promise.all([watched(client), watched(open())]);
  for (const tab of tabs) await until(tab, { status: 'error', error: { code: 'ERR_RUN_INTERRUPTED' } });
  expect([runs(), execute.mock.calls.length]).toEqual([[], 1]);
  await tabs[0].retry();
  await until(tabs[1], { status: 'idle', toolCalls: [{ result: 'found' }] });
});

describe('what a tab receives', () => {
  test('is the same for a late turn as for an early one', async () => {
    const { client, open, fetch } = hostedClient({ agent: echo().agent });
    const { meter, take } = metered(fetch);
    const [writer, reader] = [client.thread('t-1'), open({ fetch: meter }).thread('t-1')];
    const costs = [];
    for (let turn = 100; turn < 160; turn++) {
      await writer.send(`turn ${turn}`);
      // A tab that is shown again catches up.
      const leave = reader.subscribe(() => {});
      await until(reader, { status: 'idle', messages: writer.getSnapshot().messages });
      leave();
      costs.push(sum(take()));
    }
    expect(Math.min(...costs.slice(-10))).toBeLessThan(1.05 * Math.min(...costs.slice(10, 20)));
  });

  test('on opening a thread is its transcript once, in bounded pieces', async () => {
    const { client, open, fetch } = hostedClient({ agent: echo().agent });
    for (let turn = 0; turn < 20; turn++) await client.thread('t-1').send(String(turn).padEnd(50_000, '.'));
    const { meter, take } = metered(fetch);
    const { messages } = (await watched(open({ fetch: meter }))).getSnapshot();
    const chunks = take();
    expect(messages).toHaveLength(40);
    expect(sum(chunks)).toBeLessThan(1.05 * JSON.stringify(messages).length);
    expect(Math.max(...chunks)).toBeLessThan(400_000);
  });
});

describe('a refusal blocks nothing after it', () => {
  test('of a result that is too large', async () => {
    const tools = [defineFrontendTool({ name: 'dump', description: '', input: z.object({}) })];
    const model = modelOfSteps(calls('dump', {}), says('done'));
    const { client } = hostedClient({ agent: defineAgent({ name: 'a', model, tools }), maxBodyBytes: 5000 });
    const thread = client.thread('t-1');
    thread.registerTool({ name: 'dump', handler: () => 'x'.repeat(10_000) });
    await thread.send('go');
    expect(thread.getSnapshot()).toMatchObject({
      status: 'idle',
      toolCalls: [{ status: 'error', error: { message: expect.stringMatching(/result was refused/) } }],
    });
    expect(said(thread.getSnapshot())).toEqual(['go', 'done']);
  });

  test.each([
    ['is too large', { note: 'x'.repeat(10_000) }, { status: 413 }],
    ['is not JSON', { note: Number.NaN }, { code: 'ERR_STATE_REFUSED' }],
    ['the host does not accept', { isAdmin: true }, { code: 'ERR_STATE_REFUSED' }],
  ])('of a state edit that %s', async (_, state, error) => {
    const accept = { state: (sent) => z.strictObject({ note: z.string().optional() }).parse(sent) };
    const { client } = hostedClient({ agent: echo().agent, adapter: agUi({ accept }), maxBodyBytes: 5000 });
    const thread = client.thread('t-1');
    thread.setState(state);
    await thread.send('hi');
    expect(thread.getSnapshot().error).toMatchObject(error);
    expect([thread.getSnapshot().state, said(thread.getSnapshot())]).toEqual([{}, ['hi', 're: hi']]);
  });
});

describe('the client goes on', () => {
  test('after a stray web page, and finds the thread', async () => {
    const { client, open, fetch } = hostedClient({ agent: echo().agent });
    await client.thread('t-1').send('one');
    const portal = async () => new Response('<html>Sign in', { headers: { 'content-type': 'text/html' } });
    const thread = await watched(open({ fetch: vi.fn(fetch).mockImplementationOnce(portal) }));
    await thread.send('two');
    expect(said(thread.getSnapshot())).toEqual(['one', 're: one', 'two', 're: two']);
  });

  test('without BroadcastChannel', async () => {
    vi.stubGlobal('BroadcastChannel', undefined);
    onTestFinished(() => void vi.unstubAllGlobals());
    const thread = await watched(hostedClient({ agent: echo().agent }).client);
    await thread.send('hi');
    expect(said(thread.getSnapshot())).toEqual(['hi', 're: hi']);
  });

  test.each(['context', 'headers', 'newId'])('after the app has thrown from `%s`', async (where) => {
    let isFaulty = false;
    const maybeThrowing = (place, give) => () => {
      if (isFaulty && place === where) throw new Error('Out of order.');
      return give();
    };
    const headers = maybeThrowing('headers', () => ({}));
    const newId = maybeThrowing('newId', () => crypto.randomUUID());
    const thread = await watched(hostedClient({ agent: echo().agent }, { headers, newId }).client);
    thread.provideContext(maybeThrowing('context', () => []));
    isFaulty = true;
    await thread.send('one');
    expect(thread.getSnapshot().error.message).toContain('Out of order.');
    isFaulty = false;
    await thread.send('two');
    expect(said(thread.getSnapshot()).slice(-2)).toEqual(['two', 're: two']);
  });

  test('after it has stopped a factory that hangs', async () => {
    const { agent } = echo();
    const factory = vi.fn(() => agent);
    const thread = await watched(hostedClient({ agent: factory }).client);
    const asked = gate();
    factory.mockImplementationOnce(() => asked.open() ?? gate().opened);
    void thread.send('one');
    await asked.opened;
    await thread.stop();
    await thread.send('two');
    expect(said(thread.getSnapshot()).slice(-2)).toEqual(['two', 're: two']);
  });
});

describe('the thread list', () => {
  test('says which threads are running or waiting for a person', async () => {
    const sessions = memorySessions();
    const [shopping, talking] = [shop().agent, echo().agent].map((agent) => hostedClient({ agent, sessions }).client);
    await talking.thread('done').send('hi');
    await shopping.thread('card').send('refund');
    void talking.thread('live').send('slow');
    await until(talking.thread('live'), { messages: [{}, {}] });
    const statuses = (await talking.threads.list()).map(({ threadId, status }) => [threadId, status]);
    expect(Object.fromEntries(statuses)).toEqual({ done: 'idle', card: 'waiting', live: 'running' });
  });

  test('comes in pages', async () => {
    const { client } = hostedClient({ agent: echo().agent });
    for (let index = 0; index < 60; index++) await client.thread(`t-${index}`).send('hi');
    const { threads } = client;
    threads.subscribe(() => {});
    await until(threads, { hasMore: true, threads: { length: 50 } });
    await threads.loadMore();
    expect(threads.getSnapshot()).toMatchObject({ hasMore: false, threads: await threads.list() });
    expect(threads.getSnapshot().threads).toHaveLength(60);

    const first = await threads.list({ limit: 25 });
    expect([...first, ...(await threads.list({ limit: 99, after: first.at(-1) }))]).toEqual(await threads.list());
  });
});
