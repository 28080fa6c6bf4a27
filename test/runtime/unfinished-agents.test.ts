import { agUi, defineAgent, defineAgentTool, parallel, REDACTED, sequence } from 'agui-local';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostWithModel, kindsOf, resultsSeenBy, toolOf } from '../support/agents.js';
import { cancelled, testHost } from '../support/host.js';
import { calls, finish, mockModel, says } from '../support/models.js';

const refund = toolOf('refund', () => ({ receipt: 'r-1', pin: '4711' }));
const ARGS = { amount: 5, pin: '4711' };
const DONE = { name: 'refund', args: ARGS, outcome: { ok: true, value: { receipt: 'r-1', pin: '4711' } } };
const redact = { fields: ['pin'] };

const asTool = (agent) => defineAgentTool({ name: agent.name, description: '', input: z.object({}), agent });
const waits = (run) => run.ask({ message: 'More?' });
const fails = () => Promise.reject(new Error('private'));
const refundsThen = (next) => codeAgent('billing', async (run) => (await run.call(refund, ARGS)) && next(run));

function hostDelegatingTo(agent) {
  const model = mockModel(({ prompt }) => [...(prompt.length === 1 ? calls(agent.name, {}) : says('ok')), finish()]);
  const options = { adapter: agUi({ toolErrors: 'served' }) };
  return { model, host: hostWithModel(model, { tools: [asTool(agent)], redact }, options) };
}

const ENDINGS = {
  'is stopped': [waits, 'outcome-unknown', (host) => host.operation('stop').then(() => host.send('well?'))],
  'is closed by a new message': [
    waits,
    'outcome-unknown',
    (host, { interrupts }) => host.send('well?', { resume: interrupts.map(cancelled) }),
  ],
  fails: [fails, 'tool-failed', () => {}],
};

test.each(Object.keys(ENDINGS))('a sub-agent that %s tells the model what it had done, at any depth', async (name) => {
  const [next, kind, end] = ENDINGS[name];
  const { model, host } = hostDelegatingTo(sequence({ name: 'desk', agents: [refundsThen(next)] }));
  const first = await host.send('go');
  await end(host, first);
  expect(resultsSeenBy(model)[0].value.error).toEqual({
    kind,
    message: expect.stringContaining('refund'),
    calls: [DONE],
  });
  expect(JSON.stringify([first.events, (await host.load()).events])).not.toMatch(/4711|private/);
});

test('one that had started no tool is cancelled', async () => {
  const { model, host } = hostDelegatingTo(codeAgent('desk', waits));
  await host.send('go');
  await host.operation('stop');
  await host.send('well?');
  expect(resultsSeenBy(model)[0].value.error.kind).toBe('cancelled');
});

test('a caller in code gets the calls too, and passes them on redacted', async () => {
  const agent = codeAgent('main', (run) => run.call(asTool(refundsThen(fails)), {}), { redact });
  const run = await testHost({ agent }).send('go');
  expect(kindsOf(run)).toEqual(['ok', 'tool-failed']);
  expect(run.finished.result.error.calls).toMatchObject([{ name: 'refund', args: { amount: 5, pin: REDACTED } }]);
});

test('the list is bounded, and every tool is still named', async () => {
  const read = toolOf('read', () => 'x'.repeat(5000));
  const { model, host } = hostDelegatingTo(
    refundsThen(async (run) => {
      for (let page = 0; page < 60; page++) await run.call(read, { page, query: 'y'.repeat(5000) });
      return fails();
    }),
  );
  await host.send('go');
  const { error } = resultsSeenBy(model)[0].value;
  expect(error.message).toContain('refund, read (60 times)');
  expect(error.calls.at(-1).args.page).toBe(59);
  expect(JSON.stringify(error).length).toBeLessThan(5000);
});

test.each([
  ['a stop', waits],
  ['a failure', fails],
])("after %s, the calls of a composition's agents stay in the conversation", async (_, next) => {
  const flow = sequence({ name: 'flow', agents: [parallel({ name: 'fan', agents: [refundsThen(next)] })] });
  const host = testHost({ agent: codeAgent('main', (run) => run.agent(flow, 'refund')) });
  await host.send('go');
  await host.operation('stop');
  const model = mockModel(() => [finish()]);
  host.restart({ agent: defineAgent({ name: 'main', model }) });
  await host.send('well?');
  expect(resultsSeenBy(model)).toEqual([{ type: 'json', value: DONE.outcome.value }]);
});

test("the list holds what a tool's `toModelOutput` has made of its result", async () => {
  const toModelOutput = ({ output }) => ({ type: 'json', value: { receipt: output.receipt } });
  const quiet = toolOf('refund', () => DONE.outcome.value, { toModelOutput });
  const { model, host } = hostDelegatingTo(codeAgent('billing', (run) => run.call(quiet, {}).then(fails)));
  await host.send('go');
  expect(resultsSeenBy(model)[0].value.error.calls[0].outcome).toEqual({ ok: true, value: { receipt: 'r-1' } });
});
