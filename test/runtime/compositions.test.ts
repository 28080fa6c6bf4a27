import { conditional, defineAgent, defineAgentTool, loop, modelCall, parallel, sequence } from 'agui-local';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostWithModel, kindsOf, resultsSeenBy } from '../support/agents.js';
import { approval, cancelled, resolved, testHost, toolReply } from '../support/host.js';
import { calls, finish, gate, mockModel, modelOfSteps, says } from '../support/models.js';
import { PICK_DATE, shop } from '../support/shop.js';

const adds = (name) => codeAgent(name, (run) => `${run.input}+${name}`);
const broken = codeAgent('broken', () => Promise.reject(new Error('broken')));
const send = (agent, text = 'go') => testHost({ agent }).send(text);
const namesIn = (run) => run.ofType('SUBAGENT_STARTED').map(({ name }) => name);
const asTool = (agent, more) =>
  defineAgentTool({ name: agent.name, description: 'Delegate.', input: z.looseObject({}), agent, ...more });

test('a sequence passes each result on, as sub-agents inside a step', async () => {
  const run = await send(sequence({ name: 'chain', agents: [adds('a'), adds('b')] }));
  expect(run.finished.result).toBe('go+a+b');
  expect(run.events.slice(1, -1).map(({ type, result }) => result ?? type)).toEqual([
    ...['STEP_STARTED', 'SUBAGENT_STARTED', 'go+a', 'SUBAGENT_STARTED', 'go+a+b', 'STEP_FINISHED'],
  ]);
});

test('interleaved branches with one provider id are never attributed to each other', async () => {
  const bothBegan = { a: gate(), b: gate() };
  const branch = (name, other) => {
    const model = mockModel(async function* ({ prompt }) {
      if (prompt.length === 1) {
        yield { type: 'text-delta', id: '0', delta: name };
        bothBegan[name].open();
        await bothBegan[other].opened;
        yield { type: 'text-delta', id: '0', delta: name };
        yield* calls('order_total', { orderId: name }, 'call_1');
      }
      yield finish();
    });
    return defineAgent({ name, model, tools: [shop().orderTotal] });
  };
  const run = await send(parallel({ name: 'both', agents: [branch('a', 'b'), branch('b', 'a')] }));
  expect(run.text.slice(0, 2)).toMatch(/ab|ba/);
  for (const { subagentRunId, name } of run.ofType('SUBAGENT_STARTED')) {
    const own = run.events.filter((event) => event.subagentRunId === subagentRunId);
    expect(own.map(({ delta }) => delta).join('')).toBe(`${name}${name}{"orderId":"${name}"}`);
    expect(own.filter(({ type }) => type === 'TOOL_CALL_RESULT')).toHaveLength(1);
  }
  expect(new Set(run.ofType('TOOL_CALL_START').map(({ toolCallId }) => toolCallId)).size).toBe(2);
});

test('a strict parallel fails with its first failure, and stops the other branches', async () => {
  let signal = new AbortController().signal;
  const slow = codeAgent('slow', (run) => {
    signal = run.signal;
    return gate().opened;
  });
  const run = await send(parallel({ name: 'both', agents: [slow, broken] }));
  expect([run.error.code, signal.aborted]).toEqual(['ERR_RUN_FAILED', true]);
  expect(run.ofType('SUBAGENT_ERROR').map(({ code }) => code)).toEqual(['ERR_RUN_FAILED', 'ERR_CANCELLED']);
});

test('a tolerant parallel merges outcomes, and the failed branch ends in SUBAGENT_ERROR', async () => {
  const merge = (outcomes) => outcomes.map(({ value, failure }) => value ?? failure);
  const run = await send(parallel({ name: 'both', agents: [adds('a'), broken], tolerant: true, merge }));
  expect(run.finished.result).toEqual(['go+a', 'ERR_RUN_FAILED']);
  expect(run.ofType('SUBAGENT_ERROR')).toMatchObject([{ message: 'The run failed.' }]);
});

test('a conditional runs the chosen branch alone, and a name that is no branch fails the run', async () => {
  const agent = conditional({ name: 'pick', branches: { a: adds('a'), b: adds('b') }, choose: ({ input }) => input });
  const run = await send(agent, 'b');
  expect([namesIn(run), run.custom('agui-local.route')]).toEqual([['b'], [{ from: 'pick', to: 'b' }]]);
  expect((await send(agent, 'constructor')).error.code).toBe('ERR_RUN_FAILED');
});

test('a loop feeds its result back until told to stop, and at its limit ends as cancelled', async () => {
  const until = ({ result }) => result.length > 5;
  expect((await send(loop({ name: 'again', agent: adds('a'), until }))).finished.result).toBe('go+a+a');
  const cut = await send(loop({ name: 'again', agent: adds('a'), until: () => false, maxIterations: 3 }));
  expect([cut.outcome, cut.finished.result, namesIn(cut).length]).toEqual(['cancelled', undefined, 3]);
  expect(cut.custom('agui-local.standing')).toEqual([{ standing: 'limit-reached' }]);
  expect(cut.custom('agui-local.notice')).toMatchObject([{ code: 'limit-reached' }]);
});

test('an agent as a tool sees only its prompt, and its parent sees only its result', async () => {
  const inner = modelOfSteps(says('inner answer'));
  const outer = modelOfSteps(calls('expert', { q: 'why' }), says('done'));
  const tools = [asTool(modelCall({ name: 'expert', model: inner }), { prompt: ({ q }) => q })];
  const run = await hostWithModel(outer, { tools }).send('go');
  expect(inner.requests[0].prompt).toEqual([{ role: 'user', content: [{ type: 'text', text: 'why' }] }]);
  expect([outer.requests[1].prompt.length, resultsSeenBy(outer)[0].value]).toEqual([3, 'inner answer']);
  expect(run.ofType('SUBAGENT_STARTED')[0].parentToolCallId).toBe(run.ofType('TOOL_CALL_START')[0].toolCallId);
});

test('a failed agent tool is a failed call, and the loop goes on', async () => {
  const run = await hostWithModel(modelOfSteps(calls('broken', {}), says('done')), { tools: [asTool(broken)] }).send(
    'go',
  );
  expect([kindsOf(run), run.text]).toEqual([['tool-failed'], 'done']);
});

async function pausedDeepInside() {
  const { agent: support, refunds } = shop();
  const asker = codeAgent('asker', async (run) => (await run.ask({ message: 'Name?' })).value);
  const rounds = loop({ name: 'rounds', agent: support, until: () => true });
  const fan = parallel({ name: 'fan', agents: [rounds, asker, adds('quick')] });
  const model = modelOfSteps(calls('fan', {}), says('all done'));
  const boss = defineAgent({ name: 'boss', model, tools: [asTool(fan, { prompt: () => 'refund' })] });
  const host = testHost({ agent: sequence({ name: 'top', agents: [boss, adds('last')] }) });
  const paused = await host.send('go');
  const by = (reason) => paused.interrupts.find((interrupt) => interrupt.reason === reason);
  return { host, refunds, paused, refund: by('tool_call'), question: by('input_required') };
}

test('a pause deep inside suspends every scope above it, and each lists only the interrupts that it raised', async () => {
  const { paused, refund, question } = await pausedDeepInside();
  const started = paused.ofType('SUBAGENT_STARTED');
  const nameOf = (id) => started.find(({ subagentRunId }) => subagentRunId === id).name;
  const endings = paused.ofType('SUBAGENT_FINISHED').map((event) => [nameOf(event.subagentRunId), event.outcome]);
  expect(Object.fromEntries(endings)).toEqual({
    boss: { type: 'suspended' },
    fan: { type: 'suspended' },
    rounds: { type: 'suspended' },
    support: { type: 'suspended', interruptIds: [refund.id] },
    asker: { type: 'suspended', interruptIds: [question.id] },
    quick: { type: 'success' },
  });
  expect(started.at(-1).metadata['agui-local'].address).toBe('/boss/fan/rounds/support');
});

test('resumes re-open the scopes under the same ids, with one call and one result in all', async () => {
  const { host, refunds, paused, refund, question } = await pausedDeepInside();
  host.restart();
  const second = await host.resume(approval(refund));
  expect(second.ofType('SUBAGENT_STARTED')).toEqual(
    paused.ofType('SUBAGENT_STARTED').filter(({ name }) => name !== 'quick'),
  );
  host.restart();
  const third = await host.resume(resolved(question, 'Kim'));
  expect(namesIn(third)).toEqual(['boss', 'fan', 'asker', 'last']);
  expect([third.results, third.finished.result]).toEqual([[['Refunded 100.', 'Kim', 'refund+quick']], 'all done+last']);

  const idsOf = (type) =>
    [paused, second, third].flatMap((run) => run.ofType(type).map(({ toolCallId }) => toolCallId));
  expect(idsOf('TOOL_CALL_RESULT').toSorted()).toEqual([...new Set(idsOf('TOOL_CALL_START'))].toSorted());
  expect([idsOf('TOOL_CALL_START').length, refunds.length, host.errors]).toEqual([3, 1, []]);
});

test('steering away from a deep pause closes every call in it', async () => {
  const { host, refunds, paused } = await pausedDeepInside();
  const steered = await host.send('other', { resume: paused.interrupts.map(cancelled) });
  expect(kindsOf(steered).slice(0, 2)).toEqual(['outcome-unknown', 'cancelled']);
  expect([steered.ofType('SUBAGENT_ERROR').length, refunds]).toEqual([5, []]);
});

test('a frontend call in a sub-agent is handed over, and its answer continues there', async () => {
  const host = testHost({ agent: sequence({ name: 'top', agents: [shop().agent, adds('last')] }) });
  const handed = await host.send('book', { tools: PICK_DATE });
  const done = await host.run({ messages: [toolReply(handed.pendingCallIds[0], { date: 'May' })], tools: PICK_DATE });
  expect([done.finished.result, done.custom('agui-local.input_ignored')]).toEqual(['Booked for May.+last', []]);
});

test('overlapping steps of one name are told apart', async () => {
  const run = await send(codeAgent('main', (run) => Promise.all([1, 2].map(() => run.step('fetch', async () => {})))));
  expect(run.ofType('STEP_STARTED').map(({ stepName }) => stepName)).toEqual(['fetch', 'fetch (2)']);
});

test("an agent tool's default prompt holds a BigInt or a Set among the arguments", async () => {
  const input = z.object({ id: z.bigint(), tags: z.array(z.string()).transform((tags) => new Set(tags)) });
  const echo = defineAgentTool({
    name: 'echo',
    description: 'Echo.',
    input,
    agent: codeAgent('echo', (run) => run.input),
  });
  const model = modelOfSteps(calls('echo', { id: '5', tags: ['a'] }), says('ok'));
  const { results } = await hostWithModel(model, { tools: [echo] }).send('go');
  expect(results).toEqual(['{"id":5,"tags":["a"]}']);
});
