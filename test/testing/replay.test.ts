import { HttpAgent } from '@ag-ui/client';
import { defineAgent } from 'agui-local';
import { record, replay } from 'agui-local/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { said, text } from '../support/client.js';
import { shop } from '../support/shop.js';
import { decide, eventually, run, start, threadOn } from './support.js';

async function converse(thread) {
  await thread.send('refund');
  await decide(thread, true);
  await thread.send('book');
  return thread.getSnapshot();
}

async function recordedShop(options) {
  const { fetch, recording } = record((await start({ agent: shop().agent })).fetch);
  const live = await converse(threadOn(fetch, options));
  return { live, file: JSON.stringify(recording, null, 2) };
}

test.each(['host', 'page'])(
  'an approval and a frontend call replay as recorded, with history in the %s',
  async (history) => {
    const { live, file } = await recordedShop({ history });
    const again = await converse(threadOn(replay(file, { pace: 'instant' })));
    expect(said(again).at(-1)).toBe('Booked for 2027-03-04.');
    expect([said(again), again.toolCalls]).toEqual([said(live), live.toolCalls]);
  },
);

test('a conversation that is had twice in one thread shows twice', async () => {
  const { live, file } = await recordedShop();
  const thread = threadOn(replay(JSON.parse(file), { pace: 'instant' }));
  await converse(thread);
  expect(said(await converse(thread))).toEqual([...said(live), ...said(live)]);
});

test('what was not recorded is an error, and never the wrong answer', async () => {
  const { thread, now } = await start({ recording: (await recordedShop()).file, history: [' Refund'] });
  await decide(thread, false);
  expect(now().error).toMatchObject({ code: 'ERR_NOT_RECORDED', message: expect.stringContaining('this answer') });
  await thread.send('hello');
  expect(now().error.message).toBe('The recording has no answer to this message. It answers: "refund", "book".');
  await thread.send('refund');
  expect(now().status).toBe('waiting');
});

test("a recording holds no header, URL or forwarded prop, even in a server's echo", async () => {
  const server = vi.fn(async (_url, { body }) => {
    const [started, ...rest] = run(...text('Hello'));
    const frames = [{ ...started, input: JSON.parse(body) }, ...rest].map(
      (each) => `data: ${JSON.stringify(each)}\n\n`,
    );
    return new Response(frames.join(''), { headers: { 'content-type': 'text/event-stream' } });
  });
  const { fetch, recording } = record(server);
  const secrets = { url: '/agent?key=secret', headers: { authorization: 'secret' }, forwardedProps: { key: 'secret' } };
  await threadOn(fetch, { ...secrets, history: 'page' }).send('hi');
  expect(server.mock.calls[0][1].headers.authorization).toBe('secret');
  expect(recording.runs).toMatchObject([{ request: { message: 'hi' }, events: { length: 5 } }]);
  expect(JSON.stringify(recording)).not.toContain('secret');
});

test('a recording that begins in the middle of a thread has the state that its changes apply to', async () => {
  const state = { count: 0, note: 'kept' };
  const agent = defineAgent({
    name: 'a',
    state,
    run: (run) => run.setState((now) => ({ ...now, count: now.count + 1 })),
  });
  const { fetch, recording } = record((await start({ agent, history: ['one'], threadId: 't' })).fetch);
  await threadOn(fetch).send('two');
  const { now } = await start({ recording, history: ['two'] });
  expect(now().state).toEqual({ count: 2, note: 'kept' });
});

test('the recorded pacing is kept', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const slow = run(...text('Late')).map((event, at) => ({ ...event, timestamp: at < 2 ? 0 : 60_000 }));
  const { fetch, recording } = record(replay(slow));
  const thread = threadOn(fetch);
  void thread.send('hi');
  await eventually(() => expect(thread.getSnapshot().messages).toHaveLength(2));
  await vi.advanceTimersByTimeAsync(60_000);
  await eventually(() => expect(thread.getSnapshot().status).toBe('idle'));
  expect(recording.runs[0].events.map(({ ms }) => ms >= 60_000)).toEqual([false, false, true, true, true]);

  const again = threadOn(replay(recording));
  void again.send('hi');
  await eventually(() => expect(again.getSnapshot().messages).toHaveLength(2));
  await vi.advanceTimersByTimeAsync(30_000);
  expect(said(again.getSnapshot())).toEqual(['hi']);
  await vi.advanceTimersByTimeAsync(31_000);
  await eventually(() => expect(said(again.getSnapshot())).toEqual(['hi', 'Late']));
});

test('a capture answers any message with its turns in order, for the official client too', async () => {
  const official = new HttpAgent({ url: '/any', fetch: replay([run(...text('A', 'a')), run(...text('B', 'b'))]) });
  for (const id of ['1', '2', '3']) {
    official.addMessage({ id, role: 'user', content: id });
    await official.runAgent();
  }
  expect(said(official)).toEqual(['1', 'A', '2', 'B', '3', 'A']);
});

test('a recording of chunks can be held, and stopped there', async () => {
  const recording = run({ type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'One two' });
  const { thread, now, held } = await start({ recording, hold: { text: 'One' } });
  void thread.send('hi');
  await held();
  await thread.stop();
  expect([now().outcome, said(now())]).toEqual(['cancelled', ['hi', 'One']]);
});

function pause(interrupt) {
  const [started, finished] = run();
  const interrupts = [{ reason: 'confirmation', ...interrupt }];
  return [started, { ...finished, outcome: { type: 'interrupt', interrupts } }];
}

test('an approval can be replayed after the time at which it would have expired', async () => {
  const recording = [pause({ id: 'i', expiresAt: '2020-01-01T00:00:00Z' }), run(...text('Approved.'))];
  const { now } = await start({ recording, history: ['go', { approve: true }] });
  expect(said(now())).toEqual(['go', 'Approved.']);
});

test('an answer is followed by the run of its own turn, though the server uses one id for every interrupt', async () => {
  const recording = ['A', 'B'].flatMap((word) => [pause({ id: 'i' }), run(...text(word, word))]);
  const approving = (message) => [message, { approve: true }];
  const { now } = await start({ recording, history: ['one', 'two', 'three'].flatMap(approving) });
  expect(said(now())).toEqual(['one', 'A', 'two', 'B', 'three', 'A']);
});

test('a turn goes on past two frontend calls that have one id', async () => {
  const call = (parentMessageId) =>
    run({ type: 'TOOL_CALL_CHUNK', toolCallId: 'call_0', toolCallName: 'pick', parentMessageId, delta: '{}' });
  const recording = [call('a'), call('b'), run(...text('Done.'))];
  const { now } = await start({ recording, history: ['go', { respond: 1 }, { respond: 2 }] });
  expect(now().messages.at(-1).content).toBe('Done.');
});
