import { HttpAgent } from '@ag-ui/client';
import { agUi, sequence } from 'agui-local';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { codeAgent, hostRunning, toolOf } from '../support/agents.js';
import { AGENT_URL, approval, testHost, user } from '../support/host.js';

test('state starts as a snapshot, changes by small deltas and is stored with the thread', async () => {
  const add = toolOf('add', ({ item }, { setState }) =>
    setState((state) => ({ ...state, items: [item, ...state.items] })),
  );
  const agent = codeAgent('main', (run) => run.call(add, { item: run.input }), { state: { items: ['a'], big: 'x' } });
  const host = testHost({ agent });
  const first = await host.send('b');
  expect(first.ofType('STATE_SNAPSHOT')).toMatchObject([{ snapshot: { items: ['a'], big: 'x' } }]);
  host.restart();
  const second = await host.send('c', { state: { items: ['b', 'a'], big: 'x' } });
  expect(second.events.filter(({ type }) => type.startsWith('STATE'))).toEqual([
    { type: 'STATE_DELTA', delta: [{ op: 'add', path: '/items/0', value: 'c' }] },
  ]);
});

test('a page whose state is not the one that deltas build on gets a snapshot first', async () => {
  const host = hostRunning((run) => run.setState((state) => ({ n: (state?.n ?? 0) + 1 })));
  await host.send('a');
  const run = await host.send('b', { state: { stale: true } });
  expect(run.events.filter(({ type }) => type.startsWith('STATE'))).toMatchObject([
    { snapshot: { n: 1 } },
    { delta: [{ path: '/n', value: 2 }] },
  ]);
});

test("a composition's agents share one state, made of all their initial ones", async () => {
  const writer = codeAgent('writer', (run) => run.setState({ ...run.state, a: 2 }), { state: { a: 1 } });
  const reader = codeAgent('reader', (run) => run.state, { state: { b: 1 } });
  const run = await testHost({ agent: sequence({ name: 'top', agents: [writer, reader] }) }).send('go');
  expect(run.finished.result).toEqual({ a: 2, b: 1 });
});

test('changing state in place fails, and does not go unrecorded', async () => {
  const host = testHost({ agent: codeAgent('main', (run) => run.state.items.push(1), { state: { items: [] } }) });
  expect([(await host.send('go')).error.code, host.errors]).toEqual(['ERR_RUN_FAILED', [expect.any(TypeError)]]);
});

test('the parts of the state that a change has made or copied are frozen too', async () => {
  const host = hostRunning((run) => {
    run.setState({ list: [{ a: 1 }] });
    run.setState({ list: [{ a: 2 }, { b: [] }] });
    const { list } = run.state;
    return [run.state, list, list[0], list[1], list[1].b].map(Object.isFrozen);
  });
  expect((await host.send('go')).finished.result).toEqual(Array(5).fill(true));
});

test('an activity is one message: a snapshot, then deltas', async () => {
  const host = hostRunning((run) => {
    for (const found of [0, 3, 3]) run.activity('search', { query: 'q', found });
  });
  const [snapshot, ...deltas] = (await host.send('go')).events.filter(({ type }) => type.startsWith('ACTIVITY'));
  expect(deltas).toMatchObject([
    { messageId: snapshot.messageId, patch: [{ op: 'replace', path: '/found', value: 3 }] },
  ]);
  expect((await host.load()).messages[1]).toMatchObject({ activityType: 'search', content: { query: 'q', found: 3 } });
});

const key = fc.constantFrom('a', 'b', '', '0', '-', 'a/b', '~1', 'constructor', 'prototype', 'toJSON', 'length');
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, false, '', 'x'),
    fc.array(tie('json'), { maxLength: 4 }),
    fc.dictionary(key, tie('json'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

test('whatever the states, the official client and a restarted host end up with the last one', async () => {
  const property = fc.asyncProperty(fc.array(json, { minLength: 8, maxLength: 12 }), async (values) => {
    const host = hostRunning((run) => {
      for (const value of values) run.setState({ value });
    });
    const client = new HttpAgent({ url: AGENT_URL, threadId: 't-1', fetch: host.fetch, initialMessages: [user('go')] });
    await client.runAgent();
    host.restart();
    const { state } = await (await host.operation('export')).json();
    expect(JSON.stringify(host.errors.map(String))).toBe('[]');
    expect([client.state, state]).toEqual(Array(2).fill({ value: values.at(-1) }));
  });
  await fc.assert(property, { seed: 3, numRuns: 80 });
});

test.each(['before', 'with'])("a regenerated answer reads the user's change of state that came %s it", async (when) => {
  const look = toolOf('look', () => 'seen');
  const pay = toolOf('pay', ({ units }) => units, { needsApproval: true });
  async function run(run) {
    await run.call(look, {});
    const { units } = run.state;
    run.setState({ ...run.state, answers: run.state.answers + 1 });
    // The approval makes it replay, which must read the same.
    if (units === 'imperial') await run.call(pay, { units });
    return run.state;
  }
  const agent = codeAgent('main', run, { state: { units: 'metric', answers: 0 } });
  const host = testHost({ agent, adapter: agUi({ accept: { state: (state) => state } }) });
  await host.send('go');
  const edit = [{ state: { units: 'imperial', answers: 1 } }, { changedParts: { units: true } }];
  if (when === 'before') await host.command(...edit);
  const [input, own] = when === 'with' ? edit : [];
  const { interrupts } = await host.command(input, { ...own, regenerate: true });
  expect(interrupts).toHaveLength(1);
  expect((await host.resume(approval(interrupts[0]))).finished.result).toEqual({ units: 'imperial', answers: 1 });
});
