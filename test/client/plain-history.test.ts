import { expect, test, vi } from 'vitest';
import { call, finished, paused, plainServer, said, text, until } from '../support/client.js';
import { gate } from '../support/models.js';

const result = (toolCallId, content, messageId = crypto.randomUUID()) => ({
  type: 'TOOL_CALL_RESULT',
  toolCallId,
  messageId,
  content,
});
const holder = (id, callId, args = '{}') => ({
  id,
  role: 'assistant',
  toolCalls: [{ id: callId, type: 'function', function: { name: 'look', arguments: args } }],
});
const callIn = (parentMessageId, ...args) => call(...args).map((event) => ({ parentMessageId, ...event }));
const snapshotOf = (...messages) => ({ type: 'MESSAGES_SNAPSHOT', messages });
const outline = ({ messages }) => messages.map(({ role, error }) => (error ? 'error' : role)).join();
const pairs = (thread) => thread.getSnapshot().toolCalls.map(({ args, result }) => [args.n, result]);

function threadOn(respond, options?) {
  const { client, inputs } = plainServer(respond);
  return { thread: client.thread('t-1', options), inputs };
}

test.each([
  ['a message each', (n) => `a${n}`, undefined],
  ['no message', () => undefined, undefined],
  ['one message', () => 'a', undefined],
  ['one id for their results', (n) => `a${n}`, 'c-result'],
])('calls of one id, with %s, keep their own arguments and results', async (_, parentOf, resultId) => {
  const round = (n) => [...callIn(parentOf(n), 'c', 'look', { n }), result('c', `seen ${n}`, resultId)];
  const { thread, inputs } = threadOn((_, n) => [...(n === 1 ? [1, 2, 3].flatMap(round) : []), finished()]);
  await thread.send('one');
  await thread.send('two');
  expect(pairs(thread)).toEqual([1, 2, 3].map((n) => [n, `seen ${n}`]));
  expect(outline(inputs[1])).toBe('user,assistant,tool,assistant,tool,assistant,tool,user');
  expect(new Set(inputs[1].messages.map(({ id }) => id)).size).toBe(8);
});

test('a person can answer a call with a file, as a handler can', async () => {
  const { thread, inputs } = threadOn((_, n) => [...(n === 1 ? call('c', 'pick') : []), finished()]);
  thread.registerTool({ name: 'pick' });
  await thread.send('one');
  await thread.respond('c', new File(['a'], 'a.txt', { type: 'text/plain' }));
  expect(inputs[1].messages.at(-1).content).toMatchObject([{ type: 'document', source: { value: btoa('a') } }]);
});

test('an earlier call keeps its result while a later one of its id runs', async () => {
  const running = gate();
  const { thread } = threadOn(async function* (_, n) {
    yield* call('c', 'look', { n });
    if (n === 2) await running.opened;
    yield* [result('c', `seen ${n}`), finished()];
  });
  await thread.send('one');
  void thread.send('two');
  await until(thread, { toolCalls: [{ status: 'done', result: 'seen 1' }, { status: 'running' }] });
  running.open();
});

test('a call that is told of again is still one call', async () => {
  const told = callIn('a', 'c', 'look', { n: 1 });
  const { thread } = threadOn(() => [...told, ...told, result('c', 'seen', 'r'), finished()]);
  await thread.send('one');
  await thread.send('two');
  expect(pairs(thread)).toEqual([[1, 'seen']]);
});

test.each([
  ['denied', { approved: false }],
  ['edited', { approved: true, editedArgs: { n: 9 } }],
])('a frontend call owes nothing to a %s call of the same id', async (_, payload) => {
  const card = { id: 'i', reason: 'tool_call', toolCallId: 'c', responseSchema: { properties: { editedArgs: {} } } };
  const runs = [
    [...call('c', 'pay', { n: 1 }), paused(card)],
    [result('c', 'settled'), ...call('c', 'paint', { n: 2 }), finished()],
  ];
  const { thread } = threadOn((_, n) => runs[n - 1] ?? [finished()]);
  thread.registerTool({ name: 'paint', handler: ({ n }) => `painted ${n}` });
  await thread.send('go');
  await thread.answer({ interruptId: 'i', status: 'resolved', payload });
  expect(pairs(thread)).toEqual([
    [1, 'settled'],
    [2, 'painted 2'],
  ]);
});

test('a call that the server never answers, or that came with the initial messages, is sent with a result', async () => {
  const initialMessages = [holder('a', 'old')];
  const { thread, inputs } = threadOn((_, n) => [...(n === 1 ? call('c', 'look') : []), finished()], {
    initialMessages,
  });
  await thread.send('one');
  await thread.send('two');
  expect(inputs.map(outline)).toEqual(['assistant,error,user', 'assistant,error,user,assistant,error,user']);
  expect(thread.getSnapshot().toolCalls).toMatchObject([{ status: 'unknown' }, { status: 'unknown' }]);
});

test('a denied call that the server never answers is sent as cancelled', async () => {
  const first = [...call('c', 'pay'), paused({ id: 'i', reason: 'tool_call', toolCallId: 'c' })];
  const { thread, inputs } = threadOn((_, n) => (n === 1 ? first : [finished()]));
  await thread.send('one');
  await thread.send('two');
  expect(inputs.map(outline)).toEqual(['user', 'user,assistant', 'user,assistant,error,user']);
  expect(thread.getSnapshot().toolCalls).toMatchObject([{ status: 'cancelled' }]);
});

test('a call is left open for the answer to an interrupt that does not name it', async () => {
  const first = [...call('c', 'pay'), paused({ id: 'i', reason: 'confirmation' })];
  const { thread, inputs } = threadOn((_, n) => (n === 1 ? first : [result('c', 'paid'), finished()]));
  await thread.send('one');
  await thread.answer({ interruptId: 'i', status: 'resolved', payload: true });
  expect(outline(inputs[1])).toBe('user,assistant');
});

test.each([
  ['is closed if the run named no outcome', undefined, 'user,assistant,error,assistant,tool'],
  ['is left to a server that did, as .NET runs it next', { type: 'success' }, 'user,assistant,assistant,tool'],
])("a server's call beside a frontend call %s", async (_, outcome, expected) => {
  const calls = [...call('own', 'look'), ...call('c', 'paint')];
  const { thread, inputs } = threadOn((_, n) => [...(n === 1 ? calls : []), finished(outcome)]);
  thread.registerTool({ name: 'paint', handler: () => 'painted' });
  await thread.send('go');
  expect(outline(inputs[1])).toBe(expected);
});

test('a snapshot that leaves results out takes none from their calls', async () => {
  const round = (n) => [...callIn(`a${n}`, 'c', 'look', { n }), result('c', `seen ${n}`)];
  const { thread } = threadOn(({ messages }) => [
    ...[1, 2, 3].flatMap(round),
    snapshotOf(...messages, holder('a2', 'c', '{"n":2}'), holder('renamed', 'c', '{"n":3}')),
    finished(),
  ]);
  await thread.send('go');
  expect(pairs(thread)).toEqual([2, 3].map((n) => [n, `seen ${n}`]));
});

test("a snapshot's new messages stand where it lists them, and reasoning stays before its answer", async () => {
  const message = (role, id) => ({ id, role, content: id });
  const initialMessages = [message('user', 'u1'), message('reasoning', 'thought'), message('assistant', 'live')];
  const { thread } = threadOn(
    ({ messages }) => [
      ...text('reply', 'reply'),
      snapshotOf(
        message('system', 'first'),
        messages[0],
        message('assistant', 'stored'),
        messages.at(-1),
        message('assistant', 'reply'),
        message('assistant', 'last'),
      ),
      finished(),
    ],
    { initialMessages },
  );
  await thread.send('u2');
  expect(said(thread.getSnapshot())).toEqual(['first', 'u1', 'thought', 'stored', 'u2', 'reply', 'last']);
});

test('what AG-UI does not describe is not sent, and neither is a null for a field that is absent', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const hello = { type: 'text', text: 'Hello' };
  const initialMessages = [
    { id: 'u', role: 'user', content: [hello, { type: 'hologram' }], name: null, draft: true, metadata: { a: null } },
  ];
  const { thread, inputs } = threadOn(() => [finished()], { initialMessages });
  await thread.send('go');
  expect(inputs[0].messages[0]).toEqual({ id: 'u', role: 'user', content: [hello], metadata: { a: null } });
  expect(warn.mock.calls).toEqual([[expect.stringContaining('"hologram"')]]);
  warn.mockRestore();
});

test('a malformed message is named, and nothing is sent', async () => {
  const { thread, inputs } = threadOn(() => [finished()], { initialMessages: [{ id: 7, role: 'user', content: '' }] });
  await thread.send('go');
  expect(thread.getSnapshot().error).toMatchObject({
    code: 'ERR_INVALID_RUN_INPUT',
    message: 'Nothing was sent: input.messages[0].id is missing or invalid.',
  });
  expect(inputs).toEqual([]);
});
