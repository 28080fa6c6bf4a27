import { deferredApproval } from 'agui-local';
import { expect, test, vi } from 'vitest';
import { codeAgent, kindsOf, toolOf } from '../support/agents.js';
import { approval, cancelled, testHost } from '../support/host.js';
import { shop } from '../support/shop.js';

async function deferredRefund() {
  const { agent, refunds } = shop();
  const approvals = deferredApproval();
  const host = testHost({ agent, approvals });
  const [first] = (await host.send('refund')).interrupts;
  const [waiting] = (await host.resume(approval(first))).interrupts;
  return { agent, host, approvals, refunds, first, waiting, id: first.toolCallId };
}

test('a deferred call is raised again under a new id until its record is decided', async () => {
  const { host, approvals, refunds, first, waiting, id } = await deferredRefund();
  const [still] = (await host.resume(approval(waiting))).interrupts;
  expect(new Set([first.id, waiting.id, still.id]).size).toBe(3);
  expect(still).toMatchObject({ toolCallId: id, metadata: { 'agui-local': { deferred: true } } });
  expect(await approvals.list()).toMatchObject([{ id, threadId: 't-1', call: { args: { amount: 100 } } }]);

  expect(await approvals.decide(id, true)).toBe(true);
  expect([refunds, await approvals.list()]).toEqual([[], []]);
  expect((await host.resume(approval(still))).text).toBe('Refunded 100.');
  expect(refunds).toHaveLength(1);
});

test('listing reads a thread once, however many of its calls wait', async () => {
  const approvals = deferredApproval();
  const pay = toolOf('pay', () => 1, { needsApproval: true });
  const agent = codeAgent('a', (run) => Promise.all([1, 2, 3].map(() => run.call(pay, {}))), { tools: [pay] });
  const host = testHost({ agent, approvals });
  await host.resume(...(await host.send('pay')).interrupts.map((each) => approval(each)));
  const read = vi.spyOn(host.sessions, 'read');
  expect([(await approvals.list()).length, read.mock.calls.length]).toEqual([3, 1]);
});

test('the first decision wins', async () => {
  const { host, approvals, refunds, waiting, id } = await deferredRefund();
  const decisions = [approvals.decide(id, { approved: false, reason: 'No.' }), approvals.decide(id, true)];
  expect(await Promise.all(decisions)).toEqual([true, false]);
  expect((await host.resume(approval(waiting))).results).toMatchObject([{ error: { reason: 'No.' } }]);
  expect(refunds).toEqual([]);
});

test('another process decides through the store, with an edit', async () => {
  const { host, waiting, id } = await deferredRefund();
  const elsewhere = deferredApproval({ sessions: host.sessions });
  await elsewhere.decide(id, { approved: true, editedArgs: { orderId: 'o-7', amount: 9 } });
  host.restart({ approvals: deferredApproval() });
  expect((await host.resume(approval(waiting))).text).toBe('Refunded 9.');
});

test('a call that the person has withdrawn can no longer be decided', async () => {
  const { host, approvals, waiting, id } = await deferredRefund();
  expect(kindsOf(await host.resume(cancelled(waiting)))).toEqual(['approval-denied']);
  expect([await approvals.decide(id, true), await approvals.list()]).toEqual([false, []]);
});

test('an unknown id, a part of an id and a malformed decision decide nothing', async () => {
  const { approvals, id } = await deferredRefund();
  expect([await approvals.decide('nope', true), await approvals.decide(id.slice(0, 8), true)]).toEqual([false, false]);
  for (const decision of [null, 'true', {}]) await expect(approvals.decide(id, decision)).rejects.toThrow(TypeError);
  expect(await approvals.list()).toHaveLength(1);
});

test("the agent's URL has no way to decide", async () => {
  const { host, id } = await deferredRefund();
  expect((await host.ownOperation('decide', { id, decision: true })).status).toBe(422);
});

test('one port cannot serve two stores, and says so if it has none', async () => {
  const { agent, approvals } = await deferredRefund();
  expect(() => testHost({ agent, approvals })).toThrow(/Make one for each/);
  await expect(deferredApproval().list()).rejects.toThrow(/`approvals`/);
});
