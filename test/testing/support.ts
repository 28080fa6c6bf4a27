import { startTestAgent } from 'agui-local/testing';
import { onTestFinished, vi } from 'vitest';

/** A test agent that is disposed of with the test. `now()` is its thread's snapshot. */
export async function start(options) {
  const test = await startTestAgent(options);
  onTestFinished(test.dispose);
  return { ...test, now: () => test.thread.getSnapshot() };
}

export function decide(thread, approved) {
  const [{ id }] = thread.getSnapshot().interrupts;
  return thread.answer({ interruptId: id, status: 'resolved', payload: { approved } });
}

export const run = (...events) => [
  { type: 'RUN_STARTED', threadId: 't', runId: 'r' },
  ...events,
  { type: 'RUN_FINISHED', threadId: 't', runId: 'r' },
];

export const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
