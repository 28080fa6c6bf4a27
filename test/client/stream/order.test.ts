import { describe, expect, test } from 'vitest';
import { bothHear, inRun } from './clients.js';

const by = (subagentRunId, event) => ({ ...event, subagentRunId });
const text = (fields) => ({ type: 'TEXT_MESSAGE_CHUNK', delta: 'x', ...fields });
const call = (fields) => ({ type: 'TOOL_CALL_CHUNK', toolCallId: 'c', toolCallName: 'find', ...fields });
const opener = text({ messageId: 'm' });
const pause = { type: 'CUSTOM', name: 'pause', value: 1 };
const plan = { messageId: 'p', activityType: 'plan' };
const secret = (subtype, entityId) => ({ type: 'REASONING_ENCRYPTED_VALUE', subtype, entityId, encryptedValue: 'e' });
const started = { type: 'SUBAGENT_STARTED', subagentRunId: 'a', name: 'n' };
const finished = { type: 'SUBAGENT_FINISHED', subagentRunId: 'a' };
const snapshot = { type: 'MESSAGES_SNAPSHOT', messages: [{ id: 'm', role: 'assistant', subagentRunId: 'a' }] };

describe('like @ag-ui/client, our client rejects', () => {
  test.each(
    Object.entries({
      'a chunk that changes the role': [opener, text({ role: 'user' })],
      'a chunk that adds a name': [opener, text({ name: 'late' })],
      'a chunk that moves a call': [call({ parentMessageId: 'm' }), call({ parentMessageId: 'other' })],
      'a call without a name': [call({ toolCallName: undefined })],
      'a chunk that could continue two messages': [by('a', opener), by('b', text({ messageId: 'n' })), text()],
      "a chunk for another agent's message": [by('a', opener), by('b', opener)],
      "a call on another agent's message": [opener, by('a', call({ parentMessageId: 'm' }))],
      "a known call on another agent's message": [by('a', opener), call(), pause, call({ parentMessageId: 'm' })],
      'a message that a snapshot gave to another agent': [snapshot, by('b', opener)],
      "a patch to another agent's activity": [
        { type: 'ACTIVITY_SNAPSHOT', ...plan, content: {} },
        by('a', { type: 'ACTIVITY_DELTA', ...plan, patch: [] }),
      ],
      "an encrypted value for another agent's call": [call(), by('a', secret('tool-call', 'c'))],
      "an encrypted value for another agent's reasoning": [
        { type: 'REASONING_MESSAGE_CHUNK', messageId: 'm' },
        by('a', secret('message', 'm')),
      ],
      'a sub-agent id used twice': [started, finished, started, finished],
      'a sub-agent with an unknown parent': [{ ...started, parentSubagentRunId: 'b' }, finished],
    }),
  )('%s', async (_name, events) => {
    const { ours, reference } = await bothHear(inRun(...events));
    expect(ours).toStrictEqual({ ...reference, rejected: true });
    expect(reference.rejected).toBe(true);
  });
});
