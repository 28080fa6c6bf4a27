import { describe, expect, test } from 'vitest';
import { bothHear, hear, inRun, sse } from './clients.js';

describe('servers and histories from before AG-UI 1.0', () => {
  const thought = (delta) => [
    { type: 'THINKING_TEXT_MESSAGE_START' },
    { type: 'THINKING_TEXT_MESSAGE_CONTENT', delta },
    { type: 'THINKING_TEXT_MESSAGE_END' },
  ];
  const binary = { type: 'binary', mimeType: 'audio/wav', data: 'AA==' };
  const audio = { type: 'audio', source: { type: 'data', value: 'AA==', mimeType: 'audio/wav' } };

  test('THINKING events become reasoning messages', async () => {
    const events = inRun({ type: 'THINKING_START' }, ...thought('one'), ...thought('two'), { type: 'THINKING_END' });
    const { ours, reference } = await bothHear(events);
    expect(ours).toStrictEqual(reference);
    expect(ours.messages.slice(1)).toMatchObject([
      { role: 'reasoning', content: 'one' },
      { role: 'reasoning', content: 'two' },
    ]);
  });

  test('THINKING content without a start is rejected', async () => {
    expect((await hear(sse(inRun(...thought('one').slice(1))))).error.code).toBe('ERR_PROTOCOL');
  });

  test('an attachment sent in both forms is kept once', async () => {
    const messages = [{ id: 'u', role: 'user', content: [binary, audio] }];
    const heard = await hear(sse(inRun({ type: 'MESSAGES_SNAPSHOT', messages })));
    expect(heard.messages[0].content).toEqual([audio]);
  });

  test('history goes out with modern parts, results behind their calls and no activity', async () => {
    const call = { id: 'c', type: 'function', function: { name: 'find', arguments: '{}' } };
    const holder = { id: 'a', role: 'assistant', toolCalls: [call] };
    const user = { id: 'u', role: 'user', content: [binary] };
    const result = { id: 'r', role: 'tool', toolCallId: 'c', content: 'found' };
    const activity = { id: 'p', role: 'activity', activityType: 'plan', content: {} };
    const { requests, sent } = await hear(sse(inRun()), { initialMessages: [holder, user, activity, result] });
    expect(requests[0].messages).toEqual([holder, result, { ...user, content: [audio] }, sent]);
  });
});
