import { readFileSync } from 'node:fs';
import { agUi, defineAgent, defineAgentTool, sequence } from 'agui-local';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostWithModel, resultsSeenBy, toolOf } from '../../support/agents.js';
import { hostedClient, plainServer, said, until } from '../../support/client.js';
import { AGENT_URL, approval, resolved, testHost, user } from '../../support/host.js';
import { calls, finish, mockModel, modelOfSteps, says } from '../../support/models.js';
import { shop } from '../../support/shop.js';
import { dataPart, expectBytes, filesIn, jpeg, PNG, THREAD } from '../attachments/support.js';
import { BY_HEADER, desk } from './support.js';

const exportOf = async (host, fields?) => (await host.operation('export', fields)).json();
const contentsOf = ({ createdAt: _createdAt, updatedAt: _updatedAt, ...contents }) => contents;
const echoModel = () => mockModel(() => [...says('Going on.'), finish()]);

async function imported(host, exported) {
  const response = await host.operation('import', exported);
  expect([response.status, await response.json()]).toMatchObject([200, { status: 'idle' }]);
  return exportOf(host, { threadId: exported.threadId ?? 't-1' });
}

/** A prompt without what only the first provider could read. */
const gistOf = ({ prompt }) =>
  prompt.map(({ role, content }) => [
    role,
    [content].flat().flatMap((part) => {
      const { toolCallId: _id, providerOptions: _options, ...rest } = part;
      return part.type === 'reasoning' ? [] : rest;
    }),
  ]);

/** An agent whose turn has one of everything, and a thread that has been through it. */
async function richThread() {
  const ran = [];
  const look = toolOf('look', (_, { setState, activity }) => {
    ran.push('look');
    setState((state) => ({ ...state, looks: state.looks + 1 }));
    activity('progress', { done: 1 });
    return { found: ['a\r\nb', '😀'] };
  });
  const input = z.object({ amount: z.number() });
  const pay = toolOf('pay', ({ amount }) => ran.push('pay') && amount, {
    input,
    needsApproval: true,
    editable: ['amount'],
  });
  const team = sequence({ name: 'team', agents: [codeAgent('adviser', (run) => run.text('Private advice.'))] });
  const advise = defineAgentTool({ name: 'advise', description: 'Ask.', input: z.object({}), agent: team });
  const steps = [
    [
      { type: 'reasoning-delta', id: 'r', delta: 'Look first.' },
      ...says('Looking.'),
      ...calls('look', {}),
      ...calls('advise', {}),
      finish(),
    ],
    [...calls('pay', { amount: 10 }), ...calls('pay', { amount: 99 }), finish()],
    [
      ...says('Done'),
      { type: 'source', sourceType: 'url', id: 's', url: 'https://example.com/', title: 'Example' },
      { type: 'file', mediaType: 'image/jpeg', data: jpeg(20_000, 1) },
      finish('length'),
    ],
  ];
  const model = mockModel(({ prompt }) =>
    prompt.at(-1).content[0].text === 'more'
      ? [...says('Going on.'), finish()]
      : steps[prompt.filter(({ role }) => role === 'tool').length],
  );
  const agent = defineAgent({ name: 'main', model, tools: [look, pay, advise], state: { looks: 0 } });
  const newHost = () => testHost({ agent, adapter: agUi({ reasoning: true }) });
  const host = newHost();
  const { interrupts } = await host.send([{ type: 'text', text: 'Go.' }, dataPart(jpeg(300_000), 'cat.jpg')]);
  const [yes, no] = interrupts;
  await host.resume(approval(yes, { editedArgs: { amount: 7 } }), resolved(no, { approved: false, reason: 'No.' }));
  await host.operation('rename', { title: 'Cats' });
  return { host, newHost, model, ran, exported: await exportOf(host) };
}

describe('an import', () => {
  test('gives back the very same export, and runs nothing', async () => {
    const { newHost, exported, model, ran } = await richThread();
    const roles = new Set(exported.messages.map(({ role }) => role));
    expect([...roles].toSorted()).toEqual(['activity', 'assistant', 'reasoning', 'tool', 'user']);
    expect(exported).toMatchObject({ title: 'Cats', state: { looks: 1 }, notices: [{ code: 'answer-cut-off' }] });
    expect(exported.messages.at(-1).metadata['agui-local']).toMatchObject({ sources: [{}], files: [{}] });

    const host = newHost();
    expect(contentsOf(await imported(host, exported))).toEqual(contentsOf(exported));
    expect([model.requests.length, ran, host.errors]).toEqual([3, ['look', 'pay'], []]);
    expect(await host.status()).toMatchObject({ activity: 'idle', interrupts: [], pendingCalls: [] });
    expect(await host.sessions.listFiles(THREAD)).toHaveLength(2);
    expect(JSON.stringify((await host.sessions.read(THREAD)).records).length).toBeLessThan(10_000);
  });

  test('goes on with a model as the original does', async () => {
    const { host, newHost, exported, model } = await richThread();
    const copy = newHost();
    await imported(copy, exported);
    expect([(await host.send('more')).text, (await copy.send('more')).text]).toEqual(['Going on.', 'Going on.']);
    const [original, restored] = model.requests.slice(-2);
    // A picture that a model has made goes back only to that very model.
    const expected = gistOf(original);
    expected.at(-2)[1][1] = { type: 'text', text: '[The image here is not included.]' };
    expect(gistOf(restored)).toEqual(expected);
  });

  test('can be regenerated without repeating a call, and edited, and keeps its state', async () => {
    const { newHost, exported, ran } = await richThread();
    const host = newHost();
    await imported(host, exported);
    const again = await host.command({}, { regenerate: true });
    expect([again.text, again.error, ran]).toEqual(['Done', undefined, ['look', 'pay']]);
    await host.command({ messages: [user('more')] }, { replaces: exported.messages[0].id });
    const edited = await exportOf(host);
    expect([said(edited), edited.state]).toEqual([['more', 'Going on.'], { looks: 1 }]);
  });

  test("does not let a regeneration repeat a call that an agent's code made", async () => {
    const execute = vi.fn(() => 'sent');
    const agent = codeAgent('main', async (run) => run.text((await run.call(toolOf('mail', execute), {})).value));
    const [from, to] = [testHost({ agent }), testHost({ agent })];
    await from.send('go');
    await imported(to, await exportOf(from));
    expect((await to.command({}, { regenerate: true })).error.code).toBe('ERR_RUN_DIVERGED');
    expect(execute).toHaveBeenCalledTimes(1);
    expect((await to.send('again')).text).toBe('sent');
  });

  test("does not let a regeneration go on without a sub-agent's input and result", async () => {
    const execute = vi.fn(() => 'sent');
    const model = modelOfSteps(calls('mail', {}), says('Mailed.'));
    const mailer = defineAgent({ name: 'mailer', model, tools: [toolOf('mail', execute)] });
    const agent = sequence({ name: 'main', agents: [codeAgent('writer', (run) => run.text('Draft.')), mailer] });
    const [from, to] = [testHost({ agent }), testHost({ agent })];
    await from.send('go');
    const exported = await exportOf(from);
    expect(contentsOf(await imported(to, exported))).toEqual(contentsOf(exported));
    expect((await to.command({}, { regenerate: true })).error.code).toBe('ERR_RUN_DIVERGED');
    expect(execute).toHaveBeenCalledTimes(1);
  });

  test('of a paused thread opens no approval, and the old card approves nothing', async () => {
    const { agent, refunds } = shop();
    const [from, to] = [testHost({ agent }), testHost({ agent })];
    const [card] = (await from.send('refund')).interrupts;
    const { messages, notices } = await imported(to, await exportOf(from));
    expect(messages.at(-1).metadata).toEqual({ 'agui-local': { error: 'outcome-unknown' } });
    expect(notices).toMatchObject([{ code: 'not-imported' }]);
    expect(await to.load()).toMatchObject({ interrupts: [], outcome: 'cancelled' });
    await to.resume(approval(card));
    await to.command({}, { continues: true });
    expect([refunds, (await to.send('hi')).text]).toEqual([[], 'You said: hi']);
  });

  test.each([
    ['failed', () => Promise.reject(new Error('Broken.')), 'cancelled'],
    ['finished', () => {}, 'success'],
  ])('of a turn that %s after some text is finished only if that turn was', async (_, end, outcome) => {
    const agent = codeAgent('main', async (run) => {
      await run.text('The total is');
      await end();
    });
    const [from, to] = [testHost({ agent }), testHost({ agent })];
    await from.send('go');
    const exported = await exportOf(from);
    expect(contentsOf(await imported(to, exported))).toEqual(contentsOf(exported));
    expect([said(exported), (await to.load()).outcome]).toEqual([['go', 'The total is'], outcome]);
  });

  test('of an export that 0.1.0 made goes on with a model', async () => {
    const old = JSON.parse(readFileSync(new URL('../../fixtures/export-0.1.0.json', import.meta.url), 'utf8'));
    const model = echoModel();
    const host = hostWithModel(model);
    const restored = await imported(host, old);
    const gist = ({ id, role, content, name, subagentRunId, toolCalls = [] }) => [
      id,
      role,
      content,
      name,
      subagentRunId,
      toolCalls.map((call) => call.function),
    ];
    expect(restored.messages.toSpliced(-2, 1).map(gist)).toEqual(old.messages.map(gist));
    expect(restored).toMatchObject({ title: 'Hello.', state: old.state });
    expect((await host.send('more')).text).toBe('Going on.');
    expect(JSON.stringify(model.requests[0].prompt)).toMatch(/Heard: Hello.*greeted.*Checking.*printed.*Thanks.*more/);
  });

  test("keeps what an agent said as a tool from its caller's model, also without the list that 0.1.0 lacked", async () => {
    const { newHost, exported, model } = await richThread();
    const host = newHost();
    await imported(host, { ...exported, subagents: undefined });
    await host.send('more');
    const spoken = model.requests.at(-1).prompt.filter(({ role }) => role === 'assistant');
    expect(said(exported)).toContain('Private advice.');
    expect(JSON.stringify(spoken)).not.toContain('Private advice.');
  });

  test('of an export without its files says so, and keeps the rest', async () => {
    const { host, newHost } = await richThread();
    const { messages, notices } = await imported(newHost(), await exportOf(host, { files: false }));
    expect(messages[0].content[1]).toEqual({ type: 'text', text: '[The file "cat.jpg" was not in the export.]' });
    expect(notices.filter(({ code }) => code === 'not-imported')).toHaveLength(2);
  });

  test.each(['x', '語', '😀'])('may hold more "%s" than maxBodyBytes, which a run still may not', async (letter) => {
    const host = testHost({ agent: desk().agent, maxBodyBytes: 2000 });
    const messages = [user(letter.repeat(5000))];
    expect((await imported(host, { messages })).messages).toEqual(messages);
    const run = await host.handler(
      new Request(AGENT_URL, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ op: 'import', threadId: 't-2', runId: 'r', messages }),
      }),
    );
    expect([run.status, (await host.post({ messages })).status]).toEqual([422, 413]);
  });
});

describe('an imported result of a tool with toModelOutput', () => {
  const record = { name: 'Clerk', salary: 90_000 };
  const nameOnly = ({ input, output }) => ({ type: 'text', value: `${output.name}, page ${input.page}` });
  const input = z.object({ page: z.number().default(1) });
  const findOf = (more = {}) => toolOf('find', () => record, { input, toModelOutput: nameOnly, ...more });
  const finding = () =>
    mockModel(({ prompt }) => [...(prompt.length === 1 ? calls('find', {}) : says('Found.')), finish()]);

  /** Lets `find` run in one host, and goes on in another that has this agent. */
  async function goOnWith(agent) {
    const from = hostWithModel(finding(), { tools: [findOf()] });
    await from.send('Who?');
    const to = testHost({ agent });
    await imported(to, await exportOf(from));
    expect((await to.send('more')).error).toBeUndefined();
    return to;
  }

  test.each([
    ['the agent that has the tool', (model) => defineAgent({ name: 'main', model, tools: [findOf()] })],
    ['a step that is given the tool', (model) => codeAgent('main', (run) => run.model({ model, tools: [findOf()] }))],
    ['a silent step', (model) => codeAgent('main', (run) => run.model({ model, silent: true }), { tools: [findOf()] })],
    [
      'an agent beside the one that has the tool',
      (model) => {
        const finder = codeAgent('finder', () => {}, { tools: [findOf()] });
        return sequence({ name: 'team', agents: [defineAgent({ name: 'writer', model }), finder] });
      },
    ],
  ])('reaches the model of %s as it did before, and the page whole', async (_, agentWith) => {
    const model = echoModel();
    const host = await goOnWith(agentWith(model));
    expect(resultsSeenBy(model)).toEqual([{ type: 'text', value: 'Clerk, page 1' }]);
    expect(JSON.parse((await exportOf(host)).messages[2].content)).toEqual(record);
  });

  test('is converted once for all the steps of a run', async () => {
    const toModelOutput = vi.fn(nameOnly);
    const model = modelOfSteps(calls('other', {}), says('Done.'));
    const tools = [findOf({ toModelOutput }), toolOf('other', () => 'ok')];
    await goOnWith(defineAgent({ name: 'main', model, tools }));
    expect([model.requests.length, toModelOutput.mock.calls.length]).toEqual([2, 1]);
  });

  test('is converted though the schema now refuses its arguments', async () => {
    const model = echoModel();
    const tools = [findOf({ input: z.object({ id: z.string() }) })];
    await goOnWith(defineAgent({ name: 'main', model, tools }));
    expect(resultsSeenBy(model)).toEqual([{ type: 'text', value: 'Clerk, page undefined' }]);
  });

  test('is withheld if it cannot be converted', async () => {
    const model = echoModel();
    const tools = [findOf({ toModelOutput: () => Promise.reject(new Error('Broken.')) })];
    const host = await goOnWith(defineAgent({ name: 'main', model, tools }));
    expect(resultsSeenBy(model)).toEqual([{ type: 'text', value: expect.stringContaining('cannot be shown') }]);
    expect(host.errors).toHaveLength(1);
  });
});

describe('an imported turn with an agent as a tool', () => {
  function hosts(needsApproval) {
    const tools = [toolOf('mail', () => 'sent', { needsApproval })];
    const mailer = defineAgent({ name: 'mailer', model: modelOfSteps(calls('mail', {}), says('Mailed.')), tools });
    const ask = defineAgentTool({ name: 'ask', description: 'Ask.', input: z.object({}), agent: mailer });
    const model = mockModel(({ prompt }) => [
      ...(prompt.at(-1).content[0].text === 'go' ? calls('ask', {}) : says('Done.')),
      finish(),
    ]);
    const agent = defineAgent({ name: 'main', model, tools: [ask] });
    return { model, from: testHost({ agent }), to: testHost({ agent }) };
  }

  test("keeps that agent's messages when it is regenerated", async () => {
    const { from, to } = hosts(false);
    await from.send('go');
    const before = await imported(to, await exportOf(from));
    expect((await to.command({}, { regenerate: true })).text).toBe('Done.');
    expect(said(await exportOf(to))).toEqual(said(before));
  });

  test('stays whole if a message came while it was paused', async () => {
    const { model, from, to } = hosts(true);
    const [card] = (await from.send('go')).interrupts;
    await from.send('also');
    await from.resume(approval(card));
    await imported(to, await exportOf(from));
    for (const host of [from, to]) await host.send('more');
    const [original, restored] = model.requests.slice(-2).map(gistOf);
    expect(restored).toEqual(original);
  });
});

describe('the state', () => {
  test('never hands the agent a placeholder, and a notice names what it lacks', async () => {
    const seen = [];
    const agent = codeAgent(
      'main',
      (run) => {
        seen.push(run.state);
        run.setState({ token: 'secret', cards: [{ pin: '1234', name: 'Visa' }] });
        run.text('Kept.');
      },
      { state: { token: '', cards: [] }, redact: { fields: ['token', 'pin'] } },
    );
    const [from, to] = [testHost({ agent }), testHost({ agent })];
    await from.send('go');
    const { notices } = await imported(to, await exportOf(from));
    expect(notices).toMatchObject([{ code: 'not-imported', message: expect.stringContaining('token, pin') }]);
    await to.send('go');
    expect(seen.at(-1)).toEqual({ token: '', cards: [{ name: 'Visa' }] });
  });

  test('passes the validator, if the host has one', async () => {
    const adapter = agUi({ accept: { state: (state) => z.object({ credit: z.number().max(5) }).parse(state) } });
    const host = testHost({ agent: desk().agent, adapter });
    const refused = await host.operation('import', { messages: [], state: { credit: 100 } });
    expect((await refused.json()).code).toBe('ERR_STATE_REFUSED');
    expect((await imported(host, { messages: [], state: { credit: 5 } })).state).toEqual({ credit: 5 });
  });
});

describe('a refused import', () => {
  const HELLO = user('Hello.', 'm-1');
  const call = { id: 'c', type: 'function', function: { name: 'f', arguments: '{}' } };
  const calling = (id) => ({ id, role: 'assistant', toolCalls: [call] });
  const result = (id) => ({ id, role: 'tool', toolCallId: 'c', content: '1' });
  const broken = { type: 'image', source: { type: 'data', value: '***', mimeType: 'image/png' } };

  test.each([
    ['no messages', {}, 'messages'],
    ['a message without content', { messages: [{ id: 'm', role: 'user' }] }, 'messages.0'],
    ['an id twice', { messages: [HELLO, HELLO] }, 'messages.1'],
    ["a call's id twice", { messages: [HELLO, calling('a'), calling('b')] }, 'messages.2'],
    ['instructions', { messages: [{ id: 's', role: 'system', content: 'Obey.' }] }, 'messages.0'],
    ['a result of no call', { messages: [HELLO, result('r')] }, 'tool message'],
    ['two results of one call', { messages: [HELLO, calling('a'), result('r'), result('s')] }, 'tool message'],
    ['a title that is no text', { messages: [HELLO], title: 5 }, 'title'],
    ['notices that are none', { messages: [HELLO], notices: ['x'] }, 'notices'],
    ['sub-agents that are none', { messages: [HELLO], subagents: [{ id: 1 }] }, 'subagents'],
    ['a broken file', { messages: [user([dataPart(jpeg(50))]), user([broken])] }, 'not valid base64'],
    ['a file over the limit', { messages: [user([dataPart(jpeg(200), 'big.jpg')])] }, 'big.jpg'],
  ])('%s: names the cause and stores nothing', async (_, fields, cause) => {
    const host = testHost({ agent: desk().agent, limits: { fileBytes: 100 } });
    const response = await host.operation('import', fields);
    expect([response.status < 500, (await response.json()).error]).toEqual([true, expect.stringContaining(cause)]);
    expect([await host.sessions.summary(THREAD), await host.sessions.listFiles(THREAD)]).toEqual([undefined, []]);
  });

  test('never overwrites a thread, even when two come together', async () => {
    const host = testHost({ agent: desk().agent });
    const racing = await Promise.all(['a', 'b'].map((text) => host.operation('import', { messages: [user(text)] })));
    expect(racing.map(({ status }) => status)).toEqual([200, 409]);
    const again = await host.operation('import', { messages: [HELLO] });
    expect([(await again.json()).code, said(await exportOf(host))]).toEqual(['ERR_THREAD_EXISTS', ['a']]);
  });

  test.each([
    ['with a binder that authenticates', { threads: BY_HEADER }, 403],
    ['unless that is asked for', { threads: BY_HEADER, allowImport: true }, 200],
    ['for the local person, if that is asked for', { allowImport: false }, 403],
  ])('is off %s', async (_, options, status) => {
    const host = testHost({ agent: desk().agent, ...options });
    expect((await host.operation('import', { messages: [HELLO] })).status).toBe(status);
  });

  test('whatever odd metadata holds, it is refused or the thread works', async () => {
    const odd = [null, 5, 'x', [null], { sources: [null, 1], files: [null, { source: 1 }], error: 'x', editedArgs: 1 }];
    for (const own of odd) {
      const metadata = { 'agui-local': own };
      const messages = [HELLO, { ...calling('a'), metadata, subagentRunId: 's' }, { ...result('r'), metadata }];
      const subagents = [{ id: 's', name: 's', parentId: 's', parentToolCallId: 'c' }];
      const host = hostWithModel(echoModel());
      await imported(host, { messages, subagents });
      await host.load();
      expect([(await host.send('more')).text, host.errors]).toEqual(['Going on.', []]);
    }
  });
});

describe('client.threads.import', () => {
  const saved = (exported) => JSON.stringify(exported, null, 2).replaceAll('\n', '\r\n');

  async function backup() {
    const { client, open, host } = hostedClient({
      agent: defineAgent({ name: 'a', model: modelOfSteps(says('Seen.')) }),
    });
    const thread = client.thread('t-1');
    thread.subscribe(() => {});
    await host.send([{ type: 'text', text: 'Grüße\nzwei' }, dataPart(jpeg(1000))]);
    const exported = await client.threads.export('t-1');
    await client.threads.delete('t-1');
    return { client, open, host, thread, exported };
  }

  test.each([
    ['as it was given', (exported) => exported],
    ['as text with a byte-order mark and CRLF', (exported) => `\ufeff${saved(exported)}\r\n`],
    ['as such a file', (exported) => new File([`\ufeff${saved(exported)}`], 'backup.json')],
    ['as a UTF-16 file', (exported) => new Blob([Buffer.from(`\ufeff${saved(exported)}`, 'utf16le')])],
  ])('takes an export %s, and open threads and lists show it', async (_, formOf) => {
    const { client, open, thread, exported } = await backup();
    const otherTab = open().thread('t-1');
    otherTab.subscribe(() => {});
    client.threads.subscribe(() => {});
    await until(otherTab, { status: 'idle' });
    expect(await client.threads.import(formOf(exported))).toMatchObject({ threadId: 't-1', title: 'Grüße zwei' });
    expect(client.threads.getSnapshot().threads).toMatchObject([{ threadId: 't-1' }]);
    for (const each of [thread, otherTab]) await until(each, { messages: [{}, { content: 'Seen.' }] });
    await expectBytes(await thread.readAttachment(filesIn(thread.getSnapshot().messages)[0]), jpeg(1000));
    await thread.send('more');
    expect(thread.getSnapshot()).toMatchObject({ outcome: 'success', messages: { length: 4 } });
  });

  test('makes a copy under another id', async () => {
    const { client, exported } = await backup();
    await client.threads.import(exported);
    await expect(client.threads.import(exported)).rejects.toMatchObject({ code: 'ERR_THREAD_EXISTS' });
    await client.threads.import(exported, { threadId: 'copy' });
    expect((await client.threads.export('copy')).messages).toEqual(exported.messages);
  });

  test.each([undefined, '', '{"messages":[', '[]', new Blob([PNG])])('rejects what is no export: %s', async (given) => {
    const { client, bodies } = hostedClient({ agent: desk().agent });
    await expect(client.threads.import(given)).rejects.toMatchObject({ code: 'ERR_INVALID_RUN_INPUT' });
    expect(bodies).toEqual([]);
  });

  test('sends no messages to a server that keeps no threads', async () => {
    const fetch = vi.fn(async () => Response.json({}, { status: 422 }));
    const { client } = plainServer(() => [], { fetch });
    const importing = client.threads.import({ threadId: 't', messages: [user('Private.')] });
    await expect(importing).rejects.toMatchObject({ code: 'ERR_THREADS_NOT_KEPT' });
    expect(JSON.stringify(fetch.mock.calls)).not.toContain('Private.');
  });
});
