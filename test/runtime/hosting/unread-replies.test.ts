import { connect } from 'node:net';
import { localThreads } from 'agui-local';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ticks } from '../../durability/support/time.js';
import { codeAgent } from '../../support/agents.js';
import { readRun } from '../../support/events.js';
import { collectGarbage } from '../../support/garbage.js';
import { testHost, user } from '../../support/host.js';
import { listen } from '../../support/loopback.js';
import { gate } from '../../support/models.js';
import { dataPart, expectBytes, filesIn, jpeg } from '../attachments/support.js';
import { AS_BOB, BY_HEADER, countingStore } from './support.js';

const MB = 1e6;

async function memoryInUse() {
  await collectGarbage();
  await ticks(2);
  await collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** Real timers, but for the wait after which a reader has stalled: `stall` ends those that have begun. */
function stallTimers() {
  const waits = new Set();
  function after(ms, run) {
    if (ms !== 10_000) {
      const timer = setTimeout(run, ms).unref();
      return () => clearTimeout(timer);
    }
    waits.add(run);
    return () => waits.delete(run);
  }
  function stall() {
    for (const run of [...waits]) if (waits.delete(run)) run();
  }
  return { timers: { after }, stall, waits };
}

/** A thread of one photo, and of as much text. */
async function largeThread(size, options = {}) {
  const { timers, stall, waits } = stallTimers();
  const { sessions, counts } = countingStore();
  const agent = codeAgent('main', (run) => run.text('Seen.'));
  const host = testHost({ agent, threads: BY_HEADER, sessions, timers, ...options });
  await host.send([dataPart(jpeg(size))]);
  await host.send('x'.repeat(size));
  const { messages } = await (await host.operation('export', { files: false })).json();
  const fileId = filesIn(messages)[0].source.value;
  const bodyOf = (op) => ({ agUiLocal: 2, op, threadId: 't-1', fileId });
  const ask = (op, init?) => host.ownOperation(op, { fileId }, init);
  return { host, ask, bodyOf, stall, waits, counts };
}

/** Reads one chunk, as a server does before its socket is full. */
async function nibble(responding) {
  const reader = (await responding).body.getReader();
  const state = { hasChunk: false, isCut: false };
  reader.closed.catch(() => Object.assign(state, { isCut: true }));
  reader.read().then(
    () => Object.assign(state, { hasChunk: true }),
    () => {},
  );
  onTestFinished(() => reader.cancel().catch(() => {}));
  return state;
}

const OPERATIONS = ['load', 'follow', 'export', 'file'];
const times = (count, make) => Array.from({ length: count }, make);

describe.each(OPERATIONS)('%s', (op) => {
  test('twenty readers that do not read take little more memory than four', async () => {
    const { ask, waits } = await largeThread(2 * MB, { threads: localThreads() });
    const before = await memoryInUse();
    const readers = await Promise.all(times(4, () => nibble(ask(op))));
    await vi.waitFor(() => expect(waits.size).toBe(4), 10_000);
    const four = (await memoryInUse()) - before;
    // The headers of a file or an export wait for their turn too.
    for (let i = 0; i < 16; i++) void nibble(ask(op)).catch(() => {});
    await ticks(50);
    const twenty = (await memoryInUse()) - before;
    expect(readers.every(({ hasChunk }) => hasChunk)).toBe(true);
    expect(four).toBeGreaterThan(4 * MB);
    expect(twenty - four).toBeLessThan(3 * MB);
  });

  test('a reader that does read is served once others have stalled, and only one of them is cut', async () => {
    const { ask, stall, waits } = await largeThread(0.6 * MB);
    const whole = (await (await ask(op)).text()).length;
    const readers = await Promise.all(times(4, () => nibble(ask(op))));
    await vi.waitFor(() => expect(waits.size).toBe(4), 10_000);
    stall();
    await ticks(2);
    expect(readers.filter(({ isCut }) => isCut)).toHaveLength(0);
    expect((await (await ask(op)).text()).length).toBe(whole);
    expect(readers.filter(({ isCut }) => isCut)).toHaveLength(1);
  });

  test('twenty that are asked for together, and read afterwards, all come whole', async () => {
    const { ask } = await largeThread(0.3 * MB);
    const whole = await (await ask(op)).text();
    const texts = [];
    for (const response of await Promise.all(times(20, () => ask(op)))) texts.push(await response.text());
    expect(texts.filter((text) => text === whole)).toHaveLength(20);
  });
});

test('twenty loads that a real socket does not read are not all written, and leave with their sockets', async () => {
  const { host, ask, bodyOf, counts, waits } = await largeThread(4 * MB, { limits: { followersPerCaller: 20 } });
  let answered = 0;
  const { port } = new URL(await listen((request) => host.handler(request).finally(() => answered++)));
  const body = JSON.stringify(bodyOf('load'));
  const head = `POST / HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  const before = await memoryInUse();
  counts.fileReads = 0;
  const sockets = times(20, () =>
    connect(port, '127.0.0.1')
      .on('error', () => {})
      .pause(),
  );
  onTestFinished(() => sockets.forEach((socket) => void socket.destroy()));
  for (const socket of sockets) socket.write(`${head}\r\n\r\n${body}`);
  await vi.waitFor(() => expect([answered, waits.size]).toEqual([20, 4]), 15_000);

  // Each load is about 10 MB.
  expect((await memoryInUse()) - before).toBeLessThan(100 * MB);
  expect(counts.fileReads).toBe(4);
  expect((await ask('load')).status).toBe(429);
  expect((await readRun(await ask('load', AS_BOB))).outcome).toBe('success');
  for (const socket of sockets) socket.destroy();
  await vi.waitFor(async () => expect((await readRun(await ask('load'))).messages).toHaveLength(4), 15_000);
});

test('readers of a thread of many messages do not keep its events while they wait without end', async () => {
  const { timers, stall, waits } = stallTimers();
  const host = testHost({ agent: codeAgent('main', () => {}), timers });
  await host.operation('import', { messages: times(2100, () => user('x'.repeat(200))) });
  const readers = await Promise.all(times(20, () => nibble(host.follow())));
  await vi.waitFor(() => {
    expect([waits.size, readers.filter(({ hasChunk }) => hasChunk).length]).toEqual([20, 4]);
  }, 10_000);
  await vi.waitFor(() => {
    stall();
    expect(readers.filter(({ isCut }) => isCut)).toHaveLength(16);
  }, 10_000);
});

test('followers that stop reading a long run are cut, all but four, and the run goes on', async () => {
  const { timers, stall } = stallTimers();
  const [followed, told] = [gate(), gate()];
  const end = gate();
  async function* words() {
    await followed.opened;
    for (let i = 0; i < 3000; i++) yield 'w ';
    told.open();
    await end.opened;
  }
  const host = testHost({ agent: codeAgent('main', (run) => run.text(words())), timers });
  await host.submit({ messages: [user('go')] });
  const readers = await Promise.all(times(10, () => nibble(host.follow())));
  await vi.waitFor(() => expect(readers.every(({ hasChunk }) => hasChunk)).toBe(true), 10_000);
  followed.open();
  await told.opened;
  await vi.waitFor(() => {
    stall();
    expect(readers.filter(({ isCut }) => isCut)).toHaveLength(6);
  }, 10_000);
  end.open();
  await host.handler.idle();
  expect((await host.load()).messages.at(-1).content).toHaveLength(6000);
});

test('an export reads each file only when its reader gets there, and fails if the thread is deleted meanwhile', async () => {
  const { host, ask, counts } = await largeThread(0.6 * MB);
  await host.send([dataPart(jpeg(0.6 * MB, 1))]);
  const { messages } = await (await ask('export')).json();
  await expectBytes(Buffer.from(filesIn(messages)[1].source.value, 'base64'), jpeg(0.6 * MB, 1));

  counts.fileReads = 0;
  const reader = (await ask('export')).body.getReader();
  await reader.read();
  expect(counts.fileReads).toBeLessThanOrEqual(2);
  await host.operation('delete');
  const rest = async () => (await reader.read()).done || rest();
  await expect(rest()).rejects.toThrow('could not be written to its end');
});
