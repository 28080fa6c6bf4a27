import { afterEach, expect, test, vi } from 'vitest';
import { hostedClient, said } from '../support/client.js';
import { shop } from '../support/shop.js';

afterEach(() => vi.useRealTimers());

test('a page keeps its sixteen latest threads and those in view, and loads the others again', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  const { client } = hostedClient({ agent: shop().agent });
  const threads = [];
  for (let index = 0; index < 24; index++) {
    threads.push(client.thread(`t-${index}`));
    if (index === 0) threads[0].subscribe(() => {});
    await threads[index].send('hi');
  }
  await vi.advanceTimersByTimeAsync(2000);

  const kept = threads.filter((thread) => client.thread(thread.threadId) === thread).map(({ threadId }) => threadId);
  expect(kept).toEqual([threads[0], ...threads.slice(-15)].map(({ threadId }) => threadId));
  await vi.waitFor(() => expect(said(client.thread('t-1').getSnapshot())).toEqual(['hi', 'You said: hi']), 10_000);
});
