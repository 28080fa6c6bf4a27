// TanStack's models are async generators of AG-UI events, so this one takes the mock model's steps in that form.
import { chat, maxIterations, toolDefinition, toServerSentEventsResponse } from '@tanstack/ai';
import { z } from 'zod';
import { stepOf } from '../../mocks/model.js';
import { pacer } from '../../mocks/pacing.js';

const inputSchema = z.object({ n: z.number() });
const echo = toolDefinition({ name: 'echo', description: 'Echo', inputSchema }).server(({ n }) => ({ n }));

const says = (deltas, messageId = 'answer') => [
  { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
  ...deltas.map((delta) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta })),
  { type: 'TEXT_MESSAGE_END', messageId },
];

const calls = (toolCallName, step, toolCallId = `c${step}`) => [
  { type: 'TOOL_CALL_START', toolCallId, toolCallName },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: JSON.stringify({ n: step }) },
  { type: 'TOOL_CALL_END', toolCallId },
];

export function respond(work) {
  let step = 0;
  async function* chatStream({ threadId = 'thread', runId = 'run' }) {
    const { tool, deltas } = stepOf(work, ++step);
    const before = pacer(work.pace);
    let index = 0;
    yield { type: 'RUN_STARTED', threadId, runId };
    for (const event of tool ? calls(tool, step) : says(deltas)) {
      const waited = before(index++);
      if (waited) await waited;
      yield event;
    }
    yield { type: 'RUN_FINISHED', threadId, runId, finishReason: tool ? 'tool_calls' : 'stop' };
  }
  return toServerSentEventsResponse(
    chat({
      threadId: 'thread',
      adapter: { kind: 'text', name: 'mock', model: 'mock', chatStream },
      messages: [{ role: 'user', content: JSON.stringify(work) }],
      tools: [echo],
      agentLoopStrategy: maxIterations(Number.MAX_SAFE_INTEGER),
    }),
  );
}
