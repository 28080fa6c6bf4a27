// @vitest-environment jsdom
import { act, cleanup, render } from '@testing-library/react';
import { AgUiProvider, useAgUiRun, useInterrupt } from 'agui-local/react';
import { memo } from 'react';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { finished, plainServer } from '../support/client.js';

const HISTORY = Array.from({ length: 200 }, (_, index) => ({
  id: `old-${index}`,
  role: index % 2 ? 'assistant' : 'user',
  content: 'Earlier.',
}));

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => {
  cleanup();
  vi.useRealTimers();
});

/** A long thread whose answer has begun, on a clock that only `stream` moves. */
async function chat() {
  let events;
  function start(controller) {
    events = controller;
  }
  const { client } = plainServer(() => new ReadableStream({ start }));
  const renders = { list: 0, oldRows: 0, status: 0, approvals: 0 };
  const Row = memo(({ message }) => {
    if (message.id !== 'answer') renders.oldRows++;
    return <p>{message.content}</p>;
  });
  function List() {
    renders.list++;
    return useAgUiRun({ initialMessages: HISTORY }).messages.map((message) => (
      <Row key={message.id} message={message} />
    ));
  }
  function Status() {
    renders.status++;
    return useAgUiRun((run) => run.status);
  }
  function Approvals() {
    renders.approvals++;
    return useInterrupt().interrupt?.id;
  }
  const { container } = render(
    <AgUiProvider client={client} threadId="t-1">
      <List />
      <Status />
      <Approvals />
    </AgUiProvider>,
  );
  void act(() => void client.thread('t-1').send('hi'));
  while (!events) await act(() => vi.advanceTimersByTimeAsync(0));

  const after = (ms, ...sent) =>
    act(async () => {
      for (const event of sent) events.enqueue(event);
      await vi.advanceTimersByTimeAsync(ms);
    });
  await after(100, { type: 'TEXT_MESSAGE_START', messageId: 'answer' });
  for (const part in renders) renders[part] = 0;
  return {
    renders,
    shown: () => container.querySelector('p:last-of-type').textContent,
    async stream(tokens, intervalMs) {
      for (let sent = 0; sent < tokens; sent++) {
        await after(intervalMs, { type: 'TEXT_MESSAGE_CONTENT', messageId: 'answer', delta: 'x' });
      }
    },
    end: () => after(0, { type: 'TEXT_MESSAGE_END', messageId: 'answer' }, finished()),
  };
}

test('the first token and the last are shown without waiting for a timer', async () => {
  const { stream, end, shown } = await chat();
  await stream(1, 0);
  expect(shown()).toBe('x');
  await stream(5, 0);
  await end();
  expect(shown()).toBe('xxxxxx');
});

test('at 200 tokens a second, ten tokens share a render, of the answer alone', async () => {
  const { stream, renders, shown } = await chat();
  await stream(201, 5);
  expect(shown().length).toBeGreaterThan(185);
  expect(renders.list).toBeLessThanOrEqual(21);
  expect(renders).toMatchObject({ oldRows: 0, status: 0, approvals: 0 });
});
