import { defineAgentTool, parallel } from 'agui-local';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, hostRunning, hostWithModel } from '../support/agents.js';
import { approval, ownClient, user } from '../support/host.js';
import { calls, finish, mockModel, modelOfSteps, says } from '../support/models.js';
import { OWN_CLIENT } from './support/mortal-host.js';
import {
  contentsOf,
  countedTool,
  gatedTool,
  hostsOf,
  listen,
  never,
  refusalOf,
  storedText,
  untilAborted,
} from './support/scene.js';

const GO = user('go', 'm-1');
const retry = (host) => host.command({}, { regenerate: true });
const edit = (host, replaces, text) => host.command({ messages: [user(text)] }, { replaces });

/** A turn that pays, and then gives the first of `answers`. Each later model call gives the next. */
async function paidTurn(...answers) {
  const pay = gatedTool();
  const model = mockModel(({ prompt }) => {
    if (prompt.at(-1).role !== 'tool') return [...calls('pay', {}), finish()];
    const answer = answers.shift();
    return answer instanceof Error
      ? [...says('Broken'), { type: 'error', error: answer }]
      : [...says(answer), finish()];
  });
  const host = hostWithModel(model, { tools: [pay] });
  const { interrupts } = await host.run({ messages: [GO] });
  const ended = await host.resume(approval(interrupts[0]));
  return { host, pay, ended, interrupts };
}

test.each([
  ['our client', retry],
  ['a stock client', (host) => host.run({ messages: [GO] })],
])('%s regenerates from the last tool result on, any number of times', async (_, regenerate) => {
  const { host, pay } = await paidTurn('First.', 'Second.', 'Third.');
  expect((await regenerate(host)).text).toBe('Second.');
  host.restart();
  expect((await regenerate(host)).text).toBe('Third.');
  expect(contentsOf(await host.load())).toEqual(['go', '"pay"', 'Third.']);
  expect(pay.ran).toHaveLength(1);
  expect(await storedText(host)).toContain('First.');
});

test('a retry after a failed model call keeps the payment and drops the broken answer', async () => {
  const { host, pay, ended } = await paidTurn(new Error('Down.'), 'Mended.');
  expect(ended.error.code).toBe('ERR_RUN_FAILED');
  await retry(host);
  expect(contentsOf(await host.load())).toEqual(['go', '"pay"', 'Mended.']);
  expect(pay.ran).toHaveLength(1);
});

test('a retry runs a failed sub-agent again, and not the tool that its failure cut short', async () => {
  const stuck = countedTool(
    'stuck',
    (_, { signal }) => new Promise((done) => signal.addEventListener('abort', () => done(1))),
  );
  let attempts = 0;
  const flaky = codeAgent('flaky', async () => {
    await stuck.begun;
    if (attempts++ === 0) throw new Error('Down.');
    return 'up';
  });
  const host = hostRunning((run) => Promise.all([run.call(stuck, {}), run.agent(flaky)]));
  expect((await host.send('go')).error.code).toBe('ERR_RUN_FAILED');
  expect((await retry(host)).finished.result).toEqual([{ ok: true, value: 1 }, 'up']);
  expect(stuck.ran).toHaveLength(1);
});

test('a retry also runs the branches that a failed one had cancelled', async () => {
  const stuck = countedTool('stuck', (_, { signal }) => untilAborted(signal));
  const model = mockModel(() => (model.requests.length > 1 ? [...says('whole'), finish()] : never()));
  let attempts = 0;
  const flaky = codeAgent('flaky', async () => {
    await stuck.begun;
    if (attempts++ === 0) throw new Error('Down.');
    return 'up';
  });
  const talker = codeAgent('talker', async (run) => (await run.model({ model })).text);
  const both = parallel({ name: 'both', agents: [flaky, talker] });
  const host = hostRunning(async (run) => (await Promise.all([run.call(stuck, {}), run.agent(both)]))[1]);
  expect((await host.send('go')).error.code).toBe('ERR_RUN_FAILED');
  expect((await retry(host)).finished?.result).toEqual(['up', 'whole']);
});

test('a retry does not raise the question of an agent tool that was stopped', async () => {
  const agent = codeAgent('asker', (run) => run.ask({ message: 'Which?' }));
  const asker = defineAgentTool({ name: 'asker', description: '', input: z.object({}), agent });
  const host = hostRunning((run) => run.call(asker, {}).then(() => run.call(gatedTool(), {})));
  await host.send('go');
  await host.operation('stop');
  expect((await retry(host)).interrupts).toMatchObject([{ reason: 'tool_call' }]);
});

test('a turn that was stopped between a model and its calls can be retried, paused and resumed', async () => {
  const [read, pay] = [countedTool('read'), gatedTool()];
  const model = modelOfSteps(calls('read', {}), calls('pay', {}));
  let passes = 0;
  const host = hostsOf(async (run) => {
    const first = await run.model({ model, tools: [read] });
    run.custom('answered', true);
    if (passes++ === 0) await never();
    await run.call(first.toolCalls[0]);
    await run.call((await run.model({ model, tools: [pay] })).toolCalls[0]);
  })();
  await (await listen(host.post({ messages: [GO], ...OWN_CLIENT }))).until('CUSTOM');
  await host.operation('stop');

  const paused = await retry(host);
  expect((await host.resume(approval(paused.interrupts[0]))).results).toEqual(['pay']);
  expect(read.ran).toEqual([]);
});

test('an edit takes back what followed its message, and the new turn needs its own approval', async () => {
  const { host, pay, interrupts } = await paidTurn('Paid.');
  const edited = await edit(host, 'm-1', 'go again');
  expect(edited.interrupts).toHaveLength(1);
  expect((await host.resume(approval(interrupts[0]))).interrupts).toEqual(edited.interrupts);
  expect(contentsOf(await host.load())).toEqual(['go again']);
  expect(pay.ran).toHaveLength(1);
});

test('an edit keeps the earlier turns, and the state as they left it', async () => {
  const host = hostRunning((run) => run.setState((said = []) => [...said, run.input]));
  for (const id of ['a', 'b', 'c']) await host.run({ messages: [user(id, id)] });
  await edit(host, 'b', 'd');
  host.restart();
  const loaded = await host.load();
  expect(contentsOf(loaded)).toEqual(['a', 'd']);
  expect(loaded.ofType('STATE_SNAPSHOT')).toMatchObject([{ snapshot: ['a', 'd'] }]);
});

test('an edit of an unknown message, or with no new one, is refused and changes nothing', async () => {
  const { host } = await paidTurn('Paid.');
  const before = await storedText(host);
  const { cursor: madeAt } = await host.status();
  const replacing = (replaces) => ownClient({ replaces, madeAt });
  for (const input of [{ messages: [user('x')], ...replacing('m-0') }, replacing('m-1')]) {
    expect(await refusalOf(await host.post(input))).toEqual([422, 'ERR_INVALID_RUN_INPUT']);
  }
  expect(await storedText(host)).toBe(before);
});

test('an answer that broke off in a call and was retried can be regenerated', async () => {
  const broken = [
    { type: 'tool-input-start', id: 'c', toolName: 'pay' },
    { type: 'error', error: new Error('Reset') },
  ];
  const answers = [broken, [...says('One'), finish()], [...says('Two'), finish()]];
  const host = hostWithModel(
    mockModel(() => answers.shift()),
    { tools: [gatedTool()] },
  );
  await host.run({ messages: [GO] });
  expect([(await retry(host)).text, (await retry(host)).text]).toEqual(['One', 'Two']);
});
