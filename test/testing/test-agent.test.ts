import { HttpAgent } from '@ag-ui/client';
import { defineAgent, defineAgentTool, parallel, scriptedModel, sequence } from 'agui-local';
import { startTestAgent } from 'agui-local/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { toolOf } from '../support/agents.js';
import { said, until } from '../support/client.js';
import { calls, modelOfSteps, says } from '../support/models.js';
import { shop } from '../support/shop.js';
import { decide, eventually, start, twoCards } from './support.js';

test('a history that ends at an approval leaves the thread paused, and only what follows is counted', async () => {
  const { agent, refunds } = shop();
  const { thread, now, requests, executions } = await start({ agent, history: ['hello', 'refund'] });
  expect(now().status).toBe('waiting');
  expect([requests, executions, refunds]).toEqual([[], [], []]);

  await decide(thread, true);
  expect(said(now())).toEqual(['hello', 'You said: hello', 'refund', 'Let me look that up.', 'Refunded 100.']);
  expect(requests).toMatchObject([{ resume: [{ payload: { approved: true } }] }]);
  expect(executions).toEqual([
    { name: 'refund', callId: 'call_2', args: { orderId: 'o-7', amount: 100 }, result: { refunded: 100 } },
  ]);
});

test.each([
  [['refund', { approve: true, editedArgs: { amount: 5 } }], 'Refunded 5.'],
  [['refund', { deny: 'Too late' }], 'No refund was made.'],
  [['book', { respond: { date: '2027-03-04' } }], 'Booked for 2027-03-04.'],
])('the history %j ends with its answer', async (history, answer) => {
  const { now } = await start({ agent: shop().agent, history });
  expect([now().status, said(now()).at(-1)]).toEqual(['idle', answer]);
});

test('a history answers a question', async () => {
  const agent = defineAgent({ name: 'a', run: async (run) => run.text((await run.ask({ message: 'Who?' })).value) });
  const { now } = await start({ agent, history: ['hi', { answer: 'me' }] });
  expect(said(now())).toEqual(['hi', 'me']);
});

test("a history answers a question in a tool's prepare", async () => {
  const prepare = (_args, { ask }) => ask({ message: 'Who?' });
  const greet = toolOf('greet', (_args, { prepared }) => prepared.value, { prepare });
  const agent = defineAgent({ name: 'a', run: async (run) => run.text((await run.call(greet, {})).value) });
  const { now } = await start({ agent, history: ['hi', { answer: 'me' }] });
  expect(said(now())).toEqual(['hi', 'me']);
});

test("a frontend call that the history leaves open goes to the page's handler", async () => {
  const { thread, now } = await start({ agent: shop().agent, history: ['book'] });
  expect(now().pendingCalls).toMatchObject([{ name: 'pick_date' }]);
  thread.registerTool({ name: 'pick_date', handler: () => ({ date: '2027-03-09' }) });
  await eventually(() => expect(said(now()).at(-1)).toBe('Booked for 2027-03-09.'));
});

test.each([
  [{ history: ['hi', { approve: true }] }, 'Step 2 of `history`, {"approve":true}, failed. No interrupt is open.'],
  [{ history: [{ role: 'user', content: 'hi' }] }, 'A step is a message as a string'],
  [{ history: 'hi' }, '`history` must be a list'],
  [{ history: [' '] }, 'Step 1 of `history`, " ", failed. The message is empty.'],
  [{ fault: { type: 'run-error', code: 'ERR_RATE_LIMIT' } }, /`fault.code` must be one of .*ERR_PROVIDER_RATE_LIMIT/],
  [{ fault: { type: 'tool-error', tool: { name: 'refund' } } }, "`fault.tool` must be a tool's name"],
  [{ hold: 'middle' }, '`hold` must be'],
  [{ fault: 'http' }, '`fault` must be one of'],
  [{ fault: { type: 'http-error', status: 200 } }, '400 to 599'],
  [{ pace: 'slow' }, '`pace` must be'],
  [{ agent: undefined }, 'either an `agent` or a `recording`'],
])('%j is refused with its cause', async (options, message) => {
  await expect(startTestAgent({ agent: shop().agent, ...options })).rejects.toThrow(message);
});

test('two test agents give the same ids and times, and share nothing', async () => {
  const outcome = async () => {
    const { client, clock, thread, now, requests } = await start({ agent: shop().agent, history: ['refund'] });
    clock.advance(60_000);
    await decide(thread, true);
    return { messages: now().messages, requests, threads: await client.threads.list() };
  };
  const [one, other] = await Promise.all([outcome(), outcome()]);
  expect(one).toEqual(other);
  expect(one.threads).toMatchObject([{ updatedAt: Date.parse('2025-01-01T09:01:02Z') }]);
});

test('executions include the tools of plain code, sub-agents and a factory', async () => {
  const { orderTotal } = shop();
  const totals = (orderId) => defineAgent({ name: orderId, run: (run) => run.call(orderTotal, { orderId }) });
  const agent = parallel({ name: 'both', agents: [totals('o-1'), totals('o-2')] });
  const ask = defineAgentTool({ name: 'ask', description: 'Ask.', input: z.object({}), agent });
  const model = scriptedModel({ rules: [{ when: 'go', steps: [{ call: { tool: ask } }, 'Done.'] }] });
  const { thread, executions } = await start({ agent: () => defineAgent({ name: 'lead', model, tools: [ask] }) });
  await thread.send('go');
  expect(executions.map(({ args }) => args.orderId)).toEqual(['o-1', 'o-2']);
});

test.each([true, false])('a model with private fields works, with stream: %s', async (stream) => {
  class Model {
    #inner = scriptedModel({ fallback: 'From a class.' });
    specificationVersion = 'v3';
    provider = 'own';
    get modelId() {
      return this.#inner.modelId;
    }
    doStream(options) {
      return this.#inner.doStream(options);
    }
    doGenerate(options) {
      return this.#inner.doGenerate(options);
    }
  }
  const { now } = await start({ agent: defineAgent({ name: 'a', model: new Model(), stream }), history: ['hi'] });
  expect(said(now())).toEqual(['hi', 'From a class.']);
});

test('the official client can use its fetch', async () => {
  const { fetch, requests } = await start({ agent: shop().agent });
  const official = new HttpAgent({ url: '/any', fetch, initialMessages: [{ id: 'm', role: 'user', content: 'hi' }] });
  await official.runAgent();
  expect(said(official)).toEqual(['hi', 'You said: hi']);
  expect(requests).toHaveLength(1);
});

test('a pace spaces the words out, and disposal leaves no run, timer or stored thread', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const { thread, now, sessions, dispose, fetch } = await start({ agent: shop().agent, pace: 60_000 });
  const owner = { namespace: '', principal: '' };
  const sending = thread.send('one two three');
  await eventually(async () => expect(await sessions.list(owner)).toHaveLength(1));
  await eventually(() => expect(now().steps).toHaveLength(1));
  await vi.advanceTimersByTimeAsync(60_000);
  await eventually(() => expect(said(now()).at(-1)).toBe('You '));
  expect(vi.getTimerCount()).toBeGreaterThan(0);

  await dispose();
  await sending;
  expect(vi.getTimerCount()).toBe(0);
  expect(await sessions.list(owner)).toEqual([]);
  await expect(fetch('/agent', { body: '{}' })).rejects.toThrow('disposed');
});

test('a signal ends a history that hangs', async () => {
  const leaving = new AbortController();
  const run = vi.fn(() => new Promise(() => {}));
  const starting = startTestAgent({
    agent: defineAgent({ name: 'a', run }),
    history: ['hi', 'again'],
    signal: leaving.signal,
  });
  await eventually(() => expect(run).toHaveBeenCalled());
  leaving.abort(new Error('left'));
  await expect(starting).rejects.toThrow('left');
  expect(run.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([true]);
});

test.each([
  [['both', { approve: true }], { status: 'waiting', interrupts: { length: 1 }, toolCalls: [{ result: 'a' }, {}] }],
  [['both', { deny: true }, { approve: true }], { status: 'idle', toolCalls: [{ status: 'error' }, { result: 'b' }] }],
  [['dates', { respond: 'x' }, { respond: 'y' }], { status: 'idle', toolCalls: [{ result: 'x' }, { result: 'y' }] }],
])('the history %j answers one card with each step', async (history, expected) => {
  expect((await start({ agent: twoCards(), history })).now()).toMatchObject(expected);
});

test('each message and each answer is one request, with the same ids whatever the pace', async () => {
  async function outcome(pace) {
    const { thread, now, held, release, requests, clock } = await start({ agent: twoCards(), hold: 'start', pace });
    void thread.send('hi');
    await held();
    const sending = thread.send('both');
    await until(thread, { queued: { length: 1 } });
    release();
    await sending;
    await Promise.all([decide(thread, true), decide(thread, false)]);
    return { requests, messages: now().messages, time: clock.now() };
  }
  const [fast, slow] = await Promise.all([outcome('instant'), outcome(3)]);
  expect(slow).toEqual(fast);
  expect(fast.requests).toMatchObject([
    { messages: [{ content: 'hi' }] },
    { messages: [{ content: 'both' }] },
    { resume: [{ payload: { approved: true } }] },
    { resume: [{ payload: { approved: false } }] },
  ]);
  expect(fast.time).toBe(Date.parse('2025-01-01T09:00:04Z'));
});

test('`modelCalls` has what each model was sent since the history, streamed or not', async () => {
  const { model, tools } = shop();
  const inner = defineAgent({ name: 'inner', model, stream: false, settings: { temperature: 0 } });
  const outer = defineAgent({ name: 'outer', model, instructions: 'Be brief.', tools });
  const { thread, modelCalls } = await start({
    agent: sequence({ name: 'both', agents: [outer, inner] }),
    history: ['one'],
  });
  expect(modelCalls).toEqual([]);
  await thread.send('two');
  expect(modelCalls).toMatchObject([
    { agent: 'outer', model: model.modelId, tools: [{ name: 'order_total' }, { name: 'refund' }] },
    { agent: 'inner', tools: [], settings: { temperature: 0 } },
  ]);
  expect([modelCalls[0].prompt[0], modelCalls[0].prompt.at(-1)]).toMatchObject([
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: [{ text: 'two' }] },
  ]);
});

test("`locals` gets the headers of a client that uses the test agent's fetch", async () => {
  const agent = defineAgent({ name: 'a', run: (run) => run.text(`Hello, ${run.locals.token}.`) });
  const { fetch } = await start({ agent, locals: ({ headers }) => ({ token: headers.get('authorization') }) });
  const initialMessages = [{ id: 'm', role: 'user', content: 'hi' }];
  const headers = { authorization: 'ann', origin: 'https://app.example' };
  const official = new HttpAgent({ url: '/any', fetch, headers, initialMessages });
  await official.runAgent();
  expect(said(official).at(-1)).toBe('Hello, ann.');
});

test('an agent can spread its `run`, as it can without a test agent', async () => {
  const agent = defineAgent({ name: 'a', run: (run) => ({ ...run }).text(`${{ ...run }.input} ${'state' in run}`) });
  const { thread } = await start({ agent });
  await thread.send('Hello');
  expect(thread.getSnapshot().messages.at(-1).content).toBe('Hello true');
});

test('a tool source is asked once in a run, as it is without a test agent', async () => {
  const look = toolOf('look', () => 1);
  const source = { listTools: vi.fn(async () => ({ tools: [look], errors: [] })) };
  const model = modelOfSteps(calls('look', {}), calls('look', {}), says('{"ok":true}'));
  const agent = defineAgent({ name: 'a', model, tools: [source], output: z.object({ ok: z.boolean() }) });
  const { thread, executions } = await start({ agent });
  await thread.send('go');
  expect([executions.length, source.listTools.mock.calls.length]).toEqual([2, 1]);
});

test('a history gives an approval to an approval and an answer to a question, whichever is first', async () => {
  const pay = toolOf('pay', () => 'paid', { needsApproval: true });
  const agent = defineAgent({
    name: 'a',
    async run(run) {
      const outcomes = await Promise.all([run.ask({ message: 'Who?' }), run.call(pay, {})]);
      run.text(outcomes.map(({ value }) => value).join());
    },
  });
  const steps = [{ approve: true }, { answer: 'me' }];
  for (const order of [steps, steps.toReversed()]) {
    expect(said((await start({ agent, history: ['go', ...order] })).now()).at(-1)).toBe('me,paid');
  }
  await expect(start({ agent, history: ['go', steps[0], steps[0]] })).rejects.toThrow('No approval is open');
  await expect(start({ agent, history: ['go', steps[1], steps[1]] })).rejects.toThrow('No question is open');
});
