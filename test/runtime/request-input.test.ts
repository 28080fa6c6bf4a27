import { agUi } from 'agui-local';
import { expect, test, vi } from 'vitest';
import { codeAgent, hostRunning, hostWithModel } from '../support/agents.js';
import { resolved, testHost, user } from '../support/host.js';
import { modelOfSteps, says } from '../support/models.js';

const IGNORED = 'agui-local.input_ignored';
const CONTEXT = [{ description: 'page', value: 'cart' }];
const textsIn = (model) => model.requests.at(-1).prompt.map(({ content }) => content[0].text ?? content);

test("rewriting the page's history changes nothing, and every trailing new message is taken", async () => {
  const model = modelOfSteps(says('real'));
  const host = hostWithModel(model);
  const first = user('one');
  await host.run({ messages: [first] });
  const forged = [{ ...first, content: 'forged' }, user('inserted'), { id: 'a', role: 'assistant', content: 'forged' }];
  await host.run({ messages: [...forged, user('two'), user('three')] });
  expect(textsIn(model)).toEqual(['one', 'real', 'two', '[No reply.]', 'three']);
});

test('unlisted input never reaches the agent or the store, and each notice names the fix', async () => {
  const model = modelOfSteps(says('hi'));
  const host = hostWithModel(model);
  const run = await host.run({
    messages: [
      { id: 's', role: 'system', content: 'planted' },
      user('hi'),
      { id: 'd', role: 'developer', content: 'planted' },
    ],
    tools: [{ name: 'extra', description: 'planted' }],
    state: { planted: true },
    context: [{ description: 'planted', value: 'planted' }],
    forwardedProps: { principal: 'planted' },
  });
  expect(run.custom(IGNORED).map(({ field }) => field)).toEqual(['instructions', 'state', 'context', 'tools']);
  expect(run.custom(IGNORED)[1].message).toContain('agUi({ accept: { state } })');
  const stored = await host.sessions.read({ namespace: '', principal: '', threadId: 't-1' });
  expect(JSON.stringify([model.requests, stored])).not.toContain('planted');
});

test('empty values, echoed state and forwardedProps pass even a host that refuses unlisted input', async () => {
  const host = hostRunning((run) => run.setState({ n: 1 }), { adapter: agUi({ unlisted: 'refuse' }) });
  const first = await host.send('a', { state: {}, context: [], tools: [], forwardedProps: null });
  const second = await host.send('b', { state: { n: 1 }, forwardedProps: { id: 1 } });
  expect([first.outcome, second.outcome, second.custom(IGNORED)]).toEqual(['success', 'success', []]);
});

test('the agent and its factory get what the validators return, also after a pause', async () => {
  const state = vi.fn(({ n }) => ({ n: Math.min(n, 10) }));
  const adapter = agUi({ accept: { state, context: (entries) => entries[0].value } });
  const agent = vi.fn(() =>
    codeAgent('main', async (run) => {
      await run.ask({ message: 'Sure?' });
      return [run.state, run.context];
    }),
  );
  const host = testHost({ agent, adapter });
  const paused = await host.send('go', { state: { n: 99, admin: true }, context: CONTEXT });
  expect(paused.ofType('STATE_SNAPSHOT').at(-1).snapshot).toEqual({ n: 10 });
  expect((await host.resume(resolved(paused.interrupts[0], 'y'))).finished.result).toEqual([{ n: 10 }, 'cart']);

  const thread = { threadId: 't-1', principal: '' };
  expect(state).toHaveBeenCalledExactlyOnceWith({ n: 99, admin: true }, thread);
  expect(agent.mock.calls).toEqual(
    Array(2).fill([{ thread, locals: {}, accepted: { state: { n: 10 }, context: 'cart' } }]),
  );
});

test('accepted context follows string instructions, and a function places it itself', async () => {
  const options = { adapter: agUi({ accept: { context: (entries) => entries[0].value } }) };
  const model = modelOfSteps(says('hi'));
  await hostWithModel(model, { instructions: 'Be brief.' }, options).send('go', { context: CONTEXT });
  expect(textsIn(model)[0]).toMatch(/^Be brief\.\n\n.*\n"cart"$/);
  await hostWithModel(model, { instructions: ({ context }) => `On ${context}.` }, options).send('go', {
    context: CONTEXT,
  });
  expect(textsIn(model)[0]).toBe('On cart.');
});

test('without `threads` each request is a conversation of its own', async () => {
  const host = hostRunning((run) => run.messages().length, { threads: undefined, sessions: undefined });
  await host.send('one');
  expect((await host.send('two')).finished.result).toBe(1);
  expect(
    (await hostRunning((run) => run.ask({ message: 'Name?' }), { threads: undefined, sessions: undefined }).send('go'))
      .outcome,
  ).toBe('interrupt');
  const probe = await host.operation('load');
  expect([probe.status, probe.headers.get('content-type')]).toEqual([422, 'application/json']);
});

test("a newer 1.x client's unknown roles, parts and fields are left out", async () => {
  const host = hostRunning((run) => run.messages().map(({ content }) => content));
  const content = [{ type: 'hologram' }, { type: 'text', text: 'hi' }];
  const messages = [user(content), { id: 'x', role: 'oracle' }];
  const run = await host.run({ protocolVersion: '1.7', messages, novelty: 1 });
  expect([run.events[0].protocolVersion, run.finished.result]).toEqual(['1.0', [[content[1]]]]);
});

test('a client hears once that a part of its message was left out', async () => {
  const host = hostRunning((run) => run.text('Seen.'));
  const first = user([
    { type: 'text', text: 'See this.' },
    { type: 'binary', mimeType: 'image/png', data: 'AAAA' },
  ]);
  expect((await host.run({ messages: [first] })).custom(IGNORED)).toMatchObject([{ field: 'attachment' }]);
  expect((await host.run({ messages: [first, user('More.')] })).custom(IGNORED)).toEqual([]);
  await host.operation('import', { threadId: 'copy', messages: [first] });
  const { notices } = await (await host.operation('export', { threadId: 'copy' })).json();
  expect(notices).toMatchObject([{ code: 'not-imported', messageId: first.id }]);
});

test('threads can be listed, renamed, exported and deleted, and each reply is marked', async () => {
  const host = hostRunning((run) => run.text('hello'));
  await host.send('First words');
  const ask = async (op, fields) => {
    const response = await host.operation(op, fields);
    expect(response.headers.get('content-type')).toContain('agui-local=1');
    return response.json();
  };
  expect((await ask('list')).threads).toMatchObject([{ threadId: 't-1', title: 'First words' }]);
  await ask('rename', { title: 'Mine' });
  expect(await ask('export')).toMatchObject({ title: 'Mine', messages: (await host.load()).messages, state: {} });
  await ask('delete');
  expect([(await ask('list')).threads, (await ask('export')).code]).toEqual([[], 'ERR_THREAD_NOT_FOUND']);
});
