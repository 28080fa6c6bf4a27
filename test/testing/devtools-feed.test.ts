import { defineAgent, devtoolsFeed, HostError, REDACTED } from 'agui-local';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostWithModel, toolOf } from '../support/agents.js';
import { approval, testHost, user } from '../support/host.js';
import { calls, finish, mockModel, modelOfSteps, says } from '../support/models.js';
import { shop } from '../support/shop.js';

const feedOf = async (host, fields = {}, init?) =>
  (await host.ownOperation('inspect', { turns: 10, ...fields }, init)).json();
const withFeed = (model, agent = {}, options = {}) =>
  hostWithModel(model, agent, { devtools: devtoolsFeed(), ...options });
const itemsOf = ({ turns }, kind) => turns.flatMap(({ items }) => items.filter((item) => item.kind === kind));
const textsIn = ({ texts }, { at }) => positionsIn(texts, at).map((position) => JSON.parse(texts[position]));
function positionsIn(texts, at) {
  const { base, parts } = JSON.parse(texts[at]);
  const before = base === undefined ? [] : positionsIn(texts, base);
  return parts.flatMap((part) => (Array.isArray(part) ? before.slice(...part) : part));
}
const requestsOf = (feed) => itemsOf(feed, 'model').flatMap(({ note }) => note?.requests ?? []);
const answering = () => mockModel(() => [...says('Yes.'), finish()]);

test('a host has no feed unless it is given one, and refuses anything else in its place', async () => {
  const host = testHost({ agent: shop().agent });
  await host.send('hello');
  expect(await feedOf(host)).toEqual({});
  expect(() => host.restart({ devtools: true })).toThrow('`devtools` must be devtoolsFeed() or false.');
});

test('a turn has its prompts, tools, calls and approval in order, and all but the notes outlast the host', async () => {
  const host = testHost({ agent: shop().agent, devtools: devtoolsFeed() });
  const { interrupts } = await host.send('refund');
  await host.resume(approval(interrupts[0], { editedArgs: { orderId: 'o-7', amount: 20 } }));
  const feed = await feedOf(host);
  const expected = [
    { kind: 'message', text: 'refund' },
    { kind: 'model', ending: 'tool-calls', answer: [{ text: 'Let me look that up.' }] },
    { kind: 'call', name: 'order_total', input: '{"orderId":"o-7"}', outcome: { value: 100 } },
    { kind: 'model' },
    { kind: 'call', name: 'refund', editedArgs: { amount: 20 }, outcome: { value: { refunded: 20 } } },
    { kind: 'approval', tool: 'refund', subject: { amount: 100 }, verdict: 'approved' },
    { kind: 'ending', status: 'paused' },
    { kind: 'model', ending: 'stop' },
    { kind: 'ending', status: 'finished' },
  ];
  expect(feed.turns).toMatchObject([{ items: expected }]);
  expect(feed.turns[0].items.slice(1).filter(({ note }) => !(note.endedAt >= note.startedAt))).toEqual([]);
  const [, second] = requestsOf(feed);
  expect(textsIn(feed, second.tools).map(({ name }) => name)).toEqual(['order_total', 'refund']);
  expect(textsIn(feed, second.prompt)).toMatchObject([
    { role: 'system', passages: [{ text: 'Be brief.' }] },
    { role: 'user', passages: [{ text: 'refund' }] },
    { role: 'assistant', passages: [{ text: 'Let me look that up.' }, { label: 'call to order_total' }] },
    { role: 'tool', passages: [{ label: 'result of order_total', text: '100' }] },
  ]);

  host.restart({ devtools: devtoolsFeed() });
  const later = await feedOf(host);
  expect([later.turns, later.texts, requestsOf(later)]).toMatchObject([[{ items: expected }], [], []]);
});

test('a call shows why its arguments were refused, or what its tool really threw', async () => {
  const pay = toolOf('pay', () => Promise.reject(new Error('Bank down', { cause: new Error('ECONNRESET') })), {
    input: z.object({ amount: z.number() }),
  });
  const model = modelOfSteps(calls('pay', { amount: 'ten' }), calls('pay', { amount: 10 }), says('Sorry.'));
  const host = withFeed(model, { tools: [pay] });
  await host.send('pay');
  const feed = await feedOf(host);
  expect(itemsOf(feed, 'call')).toMatchObject([
    { outcome: { error: { kind: 'invalid-arguments', message: expect.stringMatching(/amount.*number/s) } } },
    { note: { problems: [{ summary: 'Error: Bank down', details: expect.stringContaining('ECONNRESET') }] } },
  ]);
  expect([feed.turns[0].usage.length, host.errors.length]).toEqual([3, 1]);
});

test('each attempt of a model is a request with its own error, and a retried turn drops the error that it took back', async () => {
  let failures = 2;
  const busy = () => Object.assign(new Error('Overloaded'), { statusCode: 503, responseBody: '{"busy":true}' });
  const model = mockModel(() => (failures-- > 0 ? Promise.reject(busy()) : [...says('Yes.'), finish()]));
  const host = withFeed(model, { retry: { times: 1, delayMs: 0 } });
  await host.send('hello');
  const failed = await feedOf(host);
  const problem = { summary: 'Error: Overloaded', details: expect.stringContaining('HTTP 503\n{"busy":true}') };
  expect(requestsOf(failed)).toMatchObject([{ problem }, { problem }]);
  expect(itemsOf(failed, 'ending')).toMatchObject([{ status: 'failed', note: { problems: [] } }]);

  await host.command({}, { regenerate: true });
  expect(JSON.stringify(await feedOf(host))).not.toContain('Overloaded');
});

test("a sub-agent's steps are indented, and state changes and an agent's own error are shown", async () => {
  const inner = defineAgent({ name: 'inner', model: answering() });
  const agent = codeAgent('main', async (run) => {
    await run.agent(inner, 'Well?');
    run.setState({ step: 1 });
    throw new Error('A slip');
  });
  const host = testHost({ agent, devtools: devtoolsFeed() });
  await host.send('hello');
  expect((await feedOf(host)).turns[0].items).toMatchObject([
    { kind: 'message' },
    { kind: 'agent', title: 'inner', depth: 0, value: { input: 'Well?', result: 'Yes.' } },
    { kind: 'model', depth: 1, note: { requests: [{ agent: 'inner' }] } },
    { kind: 'state', value: { step: 1 } },
    { kind: 'ending', failure: 'ERR_RUN_FAILED', note: { problems: [{ summary: 'Error: A slip' }] } },
  ]);
});

test("a caller reads only their own thread, and a deleted thread's notes go with it", async () => {
  const bind = ({ headers }) => {
    if (!headers.has('x-user')) throw new HostError('ERR_UNAUTHENTICATED', 'Sign in.');
    return { principal: headers.get('x-user') };
  };
  const host = withFeed(answering(), {}, { threads: { bind } });
  const [ann, bob] = ['ann', 'bob'].map((name) => ({ headers: { 'x-user': name } }));
  await host.run({ messages: [user('my diary')] }, ann);
  const { notesId, texts } = await feedOf(host, {}, ann);
  expect(texts.join()).toContain('my diary');
  const empty = { turnCount: 0, turns: [], texts: [] };
  expect(await feedOf(host, { notesId }, bob)).toEqual(empty);
  expect((await host.ownOperation('inspect', { turns: 1 })).status).toBe(401);
  await host.operation('delete', {}, ann);
  expect(await feedOf(host, {}, ann)).toEqual(empty);
});

test('locals, headers, keys and redacted fields stay out, even where an error quotes them', async () => {
  const leak = toolOf('leak', (_, { locals }) => Promise.reject(new Error(`${locals.user.token.slice(7)} refused`)));
  const card = toolOf('card', () => ({ pin: 'SECRET-result' }));
  const refusal = Object.assign(new Error('Incorrect API key provided: SECRET-key-1, or sk-SECRET-key-2'), {
    statusCode: 401,
    responseBody: 'x-org SECRET-model-header and SECRET-option are wrong',
    requestBodyValues: { key: 'SECRET-body' },
    responseHeaders: { cookie: 'SECRET-cookie' },
  });
  const model = modelOfSteps(
    [...calls('leak', {}), ...calls('card', { pin: 'SECRET-args' })],
    [{ type: 'error', error: refusal }],
  );
  const settings = {
    temperature: 0.5,
    headers: { 'x-org': 'SECRET-model-header' },
    providerOptions: { gateway: { apiKey: 'SECRET-option', budget: 7 } },
  };
  const agent = { tools: [leak, card], settings, redact: { fields: ['pin'] }, state: { pin: 'SECRET-state' } };
  const host = withFeed(model, agent, { locals: ({ headers }) => ({ user: { token: headers.get('authorization') } }) });
  await host.run(
    { messages: [user('go')] },
    { headers: { authorization: 'Bearer SECRET-token', 'x-trace': 'SECRET-header' } },
  );

  const feed = await feedOf(host);
  expect(JSON.stringify(feed).match(/.{0,40}SECRET.{0,20}/g)).toBeNull();
  expect(itemsOf(feed, 'call')[0].note.problems[0].summary).toBe(`Error: ${REDACTED} refused`);
  expect(requestsOf(feed)[1]).toMatchObject({
    settings: { temperature: 0.5, providerOptions: { gateway: { budget: 7 } } },
    problem: { summary: `Error: Incorrect API key provided: ${REDACTED}, or ${REDACTED}` },
  });
  expect(model.requests[1].headers).toEqual(settings.headers);
});

test.for(['v3', 'v4'])('a file in a %s prompt is described, and not copied', async (version) => {
  const host = withFeed(mockModel(() => [...says('Yes.'), finish()], version));
  const file = (filename, mimeType, text) => ({
    type: 'document',
    source: { type: 'data', mimeType, value: btoa(text.padEnd(100_000, 'x')) },
    metadata: { filename },
  });
  await host.send([file('a.pdf', 'application/pdf', '%PDF-1.4 '), file('b.txt', 'text/plain', 'Dear all')]);
  const feed = await feedOf(host);
  expect(textsIn(feed, requestsOf(feed)[0].prompt)[0].passages).toMatchObject([
    { label: 'file', text: 'a.pdf, application/pdf, 100000 bytes' },
    { label: 'text file', text: expect.stringContaining('Dear all') },
  ]);
  expect(JSON.stringify(feed).length).toBeLessThan(3000);
});

test('twice the turns take twice the room, though messages repeat and the instructions change', async () => {
  let step = 0;
  const host = withFeed(answering(), { instructions: () => `Step ${step++}` });
  const sizes = [];
  for (let half = 0; half < 2; half++) {
    for (let turn = 0; turn < 30; turn++) await host.send('Again?');
    sizes.push(JSON.stringify(await feedOf(host, { turns: 60 })).length);
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(2.1);

  const feed = await feedOf(host, { turns: 2 });
  expect([feed.turnCount, feed.turns.map(({ number }) => number)]).toEqual([60, [59, 60]]);
  const [system, ...rest] = textsIn(feed, requestsOf(feed)[1].prompt).map(({ passages }) => passages[0].text);
  expect([system, rest.join('')]).toEqual(['Step 59', `${'Again?Yes.'.repeat(59)}Again?`]);
  expect((await feedOf(host, { notesId: feed.notesId, textCount: feed.texts.length })).texts).toEqual([]);
});

test('past its limit the feed drops the notes on the threads that ran longest ago', async () => {
  const host = withFeed(answering());
  const parts = (letter) => Array.from({ length: 30 }, () => ({ type: 'text', text: letter.repeat(99_000) }));
  for (const threadId of 'abcd') await host.send(parts(threadId), { threadId });
  const feeds = await Promise.all([...'abcd'].map((threadId) => feedOf(host, { threadId })));
  expect(feeds.map((feed) => [feed.turnCount, requestsOf(feed).length])).toEqual([
    [1, 0],
    [1, 1],
    [1, 1],
    [1, 1],
  ]);
});

test('a thrown value that cannot be read fails its call as it does without a feed', async () => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  const odd = toolOf('odd', () => Promise.reject(Object.assign(new Error('Odd'), { cause: proxy })));
  const host = withFeed(modelOfSteps(calls('odd', {}), says('Sorry.')), { tools: [odd] });
  await host.send('go');
  expect(itemsOf(await feedOf(host), 'call')).toMatchObject([
    {
      outcome: { error: { kind: 'tool-failed' } },
      note: { problems: [{ summary: expect.stringContaining('onError') }] },
    },
  ]);
});

test("a structured output is redacted as an answer, as the next prompt's history and as a sub-agent's input", async () => {
  const model = mockModel(() => [...says('{"pin":"SEC', 'RET","ok":true}'), finish()]);
  const output = z.object({ pin: z.string(), ok: z.boolean() });
  const inner = defineAgent({ name: 'inner', model, output });
  const agent = codeAgent(
    'main',
    async (run) => {
      await run.model({ model, output });
      const silent = await run.model({ model, output, silent: true });
      await run.agent(inner, JSON.stringify(silent.output));
    },
    { redact: { fields: ['pin'] } },
  );
  const host = testHost({ agent, devtools: devtoolsFeed() });
  await host.send('go');
  const feed = await feedOf(host);
  expect(JSON.stringify(feed)).not.toContain('SECRET');
  expect(itemsOf(feed, 'model').map(({ answer }) => answer[0].text)).toEqual(
    Array(3).fill(`{"pin":"${REDACTED}","ok":true}`),
  );
});

test('redacted fields stay out of a prompt in which calls and results are summarised or cut', async () => {
  const rows = (length) => Array.from({ length }, (_, id) => ({ id, pin: 'SECRET', note: 'row '.repeat(10) }));
  const save = toolOf('save', (args) => args.rows);
  let length = 3;
  const model = mockModel(({ prompt, tools }) => {
    const isAsked = tools?.length && prompt.at(-1).role === 'user';
    return [...(isAsked ? calls('save', { rows: rows(length) }) : says('Done.')), finish()];
  });
  const host = withFeed(model, { tools: [save], redact: { fields: ['pin'] }, contextWindow: { maxTokens: 1000 } });
  for (let turn = 0; turn < 6; turn++) await host.send('go');
  length = 100;
  await host.send('go');
  const feed = await feedOf(host);
  expect(requestsOf(feed).some(({ isSummary }) => isSummary)).toBe(true);
  expect(feed.texts.join()).toContain('excerpt');
  expect(JSON.stringify(feed).match(/.{0,40}SECRET.{0,20}/g)).toBeNull();
});

test.for([
  ['[{"pin":1},{"pin":"a\\"}","b":2}]', '[{"pin":#},{"pin":#,"b":2}]'],
  ['Use {braces} and 5" of {"pin": {"a": ["]", {"pin": 1}]}, "b": 2}', 'Use {braces} and 5" of {"pin": #, "b": 2}'],
  ['{"p\\u0069n":null}\n{"pin":["cut sho', '{"p\\u0069n":#}\n{"pin":#'],
  ['{"pin":"cut \n[…]\n 2,"pin":"next"}', '{"pin":#}'],
  ['The pin: 1, or {"pins":2}', 'The pin: 1, or {"pins":2}'],
])("a sub-agent's input %j is redacted wherever it has a field", async ([input, expected]) => {
  const inner = codeAgent('inner', () => {});
  const agent = codeAgent('main', (run) => run.agent(inner, input), { redact: { fields: ['pin'] } });
  const host = testHost({ agent, devtools: devtoolsFeed() });
  await host.send('go');
  expect(itemsOf(await feedOf(host), 'agent')[0].value.input).toBe(expected.replaceAll('#', `"${REDACTED}"`));
});

test("a question's schema has no default of a redacted field", async () => {
  const schema = z.object({ pin: z.string().default('SECRET'), seats: z.number().default(2) });
  const agent = codeAgent('main', (run) => run.ask({ message: 'Which?', schema }), { redact: { fields: ['pin'] } });
  const host = testHost({ agent, devtools: devtoolsFeed() });
  await host.send('go');
  const [{ subject }] = itemsOf(await feedOf(host), 'question');
  expect([subject.properties.pin, subject.properties.seats.default]).toEqual([{ type: 'string' }, 2]);
});

test('a rule that a thread gains later hides the values in its earlier prompts', async () => {
  const tools = [toolOf('card', () => ({ pin: 'SECRET' }))];
  const model = modelOfSteps(calls('card', {}), says('Done.'));
  let redact = {};
  const host = testHost({ agent: () => defineAgent({ name: 'a', model, tools, redact }), devtools: devtoolsFeed() });
  await host.send('go');
  expect((await feedOf(host)).texts.join()).toContain('SECRET');
  redact = { fields: ['pin'] };
  expect(JSON.stringify(await feedOf(host))).not.toContain('SECRET');
});

test('a message is formatted once, however many prompts have it', async () => {
  const model = modelOfSteps(...Array.from({ length: 8 }, (_, n) => calls('count', { n })), says('Done.'));
  const host = withFeed(model, { tools: [toolOf('count', ({ n }) => ({ counted: n }))] });
  const stringify = vi.spyOn(JSON, 'stringify');
  onTestFinished(() => stringify.mockRestore());
  await host.send('go');
  await host.send('again');
  const formatted = stringify.mock.calls.filter(([value, , indent]) => indent && value?.counted === 0);
  expect([model.requests.length, formatted.length]).toEqual([18, 2]);
});
