import { runEventSse } from 'agui-local';
import { expect, test } from 'vitest';
import { hostRunning } from '../support/agents.js';
import { chatWith } from '../support/chat.js';
import { jsonRequest } from '../support/host.js';
import { shop } from '../support/shop.js';

async function pausedAt(message) {
  const { model, tools, refunds } = shop();
  const chat = chatWith({ model, tools });
  const { interrupts, calls } = await chat.run({ message, frontendTools: ['pick_date'] });
  const stored = () => chat.sessions.read({ namespace: '', principal: '', threadId: 't-1' });
  return { chat, refunds, id: (interrupts ?? calls)[0].id, stored, before: await stored() };
}

const refusal = (words) => ({ code: 'ERR_INVALID_RUN_INPUT', message: expect.stringContaining(words) });
const payload = { approved: true };

test.each([
  ['no thread', () => ({ threadId: undefined, message: 'hi' }), 'threadId must be a string, but it is undefined'],
  ['a caller who is null', () => ({ principal: null, message: 'hi' }), 'principal must be a string, but it is null'],
  ['a number for a run', () => ({ runId: 7, message: 'hi' }), "The run's id"],
  ['a history', () => ({ messages: [{ role: 'user', content: 'hi' }] }), '`message`'],
  ['an object for a message', () => ({ message: { text: 'hi' } }), 'A message'],
  ['null for a message', () => ({ message: null }), 'A message'],
  ['a list of strings', () => ({ message: ['hi'] }), 'A message'],
  ['a text part without text', () => ({ message: [{ type: 'text' }] }), 'A message'],
  ["the AI SDK's image part", () => ({ message: [{ type: 'image', image: 'aGk=' }] }), 'A message'],
  ['a status of its own', (id) => ({ answers: [{ id, status: 'denied', payload }] }), "'resolved' or 'cancelled'"],
  ["AG-UI's resume entry", (id) => ({ answers: [{ interruptId: id, status: 'resolved', payload }] }), '{ id, status'],
  ['an answer outside a list', (id) => ({ answers: { id, status: 'resolved', payload } }), 'answers must be a list'],
  ['a name for a list of tools', () => ({ message: 'hi', frontendTools: 'pick_date' }), 'frontendTools'],
])('a runner refuses %s, and the approval can still be given', async (_, request, words) => {
  const { chat, refunds, id, stored, before } = await pausedAt('refund');
  await expect(chat.run(request(id))).rejects.toMatchObject(refusal(words));
  expect([refunds, await stored()]).toEqual([[], before]);
  expect(await chat.answer(payload)).toBe('Refunded 100.');
});

test.each([
  ['content that is not text', { messageId: 'm', content: { date: 'Friday' } }],
  ['no message id', { content: '{"date":"Friday"}' }],
  ['a file without a source', { messageId: 'm', content: '', attachments: [{ type: 'image' }] }],
])('a runner refuses a reply with %s', async (_, reply) => {
  const { chat, id, stored, before } = await pausedAt('book');
  await expect(chat.run({ replies: [{ id, ...reply }] })).rejects.toMatchObject(refusal('replies'));
  expect(await stored()).toEqual(before);
});

test("a runner's context is the JSON that a restart would read", async () => {
  const chat = chatWith({ run: (run) => ({ ...run.context, isText: typeof run.context.day === 'string' }) });
  const context = { day: new Date(0), seats: 2n, tags: new Set(['a']) };
  const { result } = await chat.run({ message: 'hi', context });
  expect(result).toEqual({ day: '1970-01-01T00:00:00.000Z', seats: 2, tags: ['a'], isText: true });
  await expect(chat.run({ message: 'hi', context: { total: Number.NaN } })).rejects.toThrow('context.total');
});

test.each([
  ['no thread', { content: 'hi' }, 'threadId must be a string'],
  ['no text', { threadId: 't-1' }, 'A message must be a string'],
])("an app's own adapter that passes on a body with %s answers 422", async (_, body, words) => {
  const adapter = {
    async handle(request, host) {
      const { threadId, content } = await request.json();
      const translate = () => ({ event: () => [], settle: () => [] });
      const subscriber = host.stream({ framing: runEventSse(), translate });
      const command = { id: 'c', messages: [{ id: 'm', content }] };
      await (await host.thread(threadId)).submit({ command }, { subscriber });
      return subscriber.response();
    },
  };
  const host = hostRunning(() => 'ran', { adapter });
  const response = await host.handler(jsonRequest(body));
  expect([response.status, (await response.json()).error]).toEqual([422, expect.stringContaining(words)]);
  expect(await host.sessions.list({ namespace: '', principal: '' })).toEqual([]);
});
