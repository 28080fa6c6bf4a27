import { describe, expect, test, vi } from 'vitest';
import { FINISHED, hear, inRun, openBody, STARTED, sse, threadOn } from './clients.js';

const call = (id) => ({ id, type: 'function', function: { name: 'find', arguments: '{}' } });
const history = [
  { id: 'u', role: 'user', content: 'Hello' },
  { id: 'a', role: 'assistant', toolCalls: [call('c')] },
  { id: 'r', role: 'tool', toolCallId: 'c', content: 'found' },
];

describe('what the page has been given', () => {
  test('is never changed, and its untouched parts are shared with what follows', async () => {
    const { body, write, controller } = openBody();
    const { thread } = threadOn(body, { initialMessages: history, initialState: { list: [], other: {} } });
    const sending = thread.send('hi');
    const progress = (value) => [
      { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: value },
      { type: 'TOOL_CALL_ARGS', toolCallId: 'second', delta: value },
      { type: 'STATE_DELTA', delta: [{ op: 'add', path: '/list/-', value }] },
    ];
    const start = (toolCallId) => ({ type: 'TOOL_CALL_START', toolCallId, toolCallName: 'find', parentMessageId: 'm' });
    const snapshotWith = (length) =>
      vi.waitFor(() => {
        expect(thread.getSnapshot().state.list).toHaveLength(length);
        return thread.getSnapshot();
      }, 10_000);

    const opening = [STARTED, { type: 'TEXT_MESSAGE_START', messageId: 'm' }, start('first'), start('second')];
    write(sse([...opening, ...progress('1')]));
    const before = await snapshotWith(1);
    const copy = structuredClone([before.messages, before.state]);
    write(sse(progress('2')));
    const after = await snapshotWith(2);
    write(sse([FINISHED]));
    controller.close();
    await sending;

    expect([before.messages, before.state]).toEqual(copy);
    expect(after.messages[4]).toMatchObject({ content: '12', toolCalls: [{}, { function: { arguments: '12' } }] });
    for (const at of [0, 1, 2, 3]) expect(after.messages[at]).toBe(before.messages[at]);
    expect(after.messages[4].toolCalls[0]).toBe(before.messages[4].toolCalls[0]);
    expect(after.state.other).toBe(before.state.other);
  });

  test('keeps its identity through a snapshot that repeats it', async () => {
    const messages = history.with(2, { ...history[2], content: 'changed' });
    const heard = await hear(sse(inRun({ type: 'MESSAGES_SNAPSHOT', messages })), { initialMessages: history });
    expect(heard.messages).toEqual(messages);
    expect(heard.messages.map((message, at) => message === history[at])).toEqual([true, true, false]);
  });
});
