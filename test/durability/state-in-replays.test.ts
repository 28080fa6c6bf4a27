import { agUi, defineAgent, parallel } from 'agui-local';
import { expect, test } from 'vitest';
import { codeAgent, toolOf } from '../support/agents.js';
import { approval, testHost } from '../support/host.js';
import { finish, gate, mockModel, says } from '../support/models.js';
import { CONTINUE } from './support/mortal-host.js';
import { gatedTool, hostsOf, never } from './support/scene.js';

const look = toolOf('look', () => 'seen');
const pay = gatedTool('pay', (args) => args);
const state = { units: 'metric', answers: 0 };

/** Kills a run once `stuck` has resolved, and changes the units on the next host. */
async function editedAfterCrash(agent, stuck) {
  const spawn = hostsOf(agent, undefined, { adapter: agUi({ accept: { state: (given) => given } }) });
  const first = spawn();
  await first.post({ messages: [{ id: 'm-1', role: 'user', content: 'go' }] });
  await stuck;
  first.life.kill();
  const host = spawn();
  await host.submit(
    { state: { units: 'imperial' } },
    { changedParts: { units: true }, madeAt: (await host.status()).cursor },
  );
  return host;
}

test("a model call that is made again after a crash reads the user's change of state", async () => {
  const asked = gate();
  const model = mockModel(() => {
    asked.open();
    return model.requests.length > 1 ? [...says('Done.'), finish()] : never();
  });
  const agent = defineAgent({ name: 'main', model, state, instructions: ({ state }) => state.units });
  const host = await editedAfterCrash(agent, asked.opened);
  await host.run(CONTINUE);
  expect(model.requests.map(({ prompt }) => prompt[0].content)).toEqual(['metric', 'imperial']);
});

test('after a crash, recorded steps read the state as they did, and new ones keep the change', async () => {
  const stuck = gate();
  let passes = 0;
  async function run(run) {
    await run.call(look, { units: run.state.units });
    if (passes++ === 0) {
      stuck.open();
      await never();
    }
    const { units, answers } = run.state;
    run.setState({ ...run.state, answers: answers + 1 });
    // The approval makes it replay, which must read the same.
    return [(await run.call(pay, { units, answers })).value, run.state];
  }
  const host = await editedAfterCrash(codeAgent('main', run, { state }), stuck.opened);
  const { interrupts } = await host.run(CONTINUE);
  expect((await host.resume(approval(interrupts[0]))).finished.result).toEqual([
    { units: 'imperial', answers: 0 },
    { units: 'imperial', answers: 1 },
  ]);
});

test('a call that was under way at the crash is still recognised after the change', async () => {
  const stuck = gate();
  const hang = toolOf('hang', () => stuck.open() ?? never());
  const run = async (run) => (await run.call(hang, { units: run.state.units })) && run.state.units;
  const host = await editedAfterCrash(codeAgent('main', run, { state }), stuck.opened);
  expect((await host.run(CONTINUE)).finished.result).toBe('imperial');
});

test.each([
  ['as it starts', () => {}],
  ['after a step that ends with its own', (run) => run.call(look, {})],
])('a branch that has read the change of a finished one %s reads it in a replay too', async (_, step) => {
  const branch = (name, work) =>
    codeAgent(name, async (run) => {
      const first = step(run);
      if (first) await first;
      return work(run);
    });
  const writer = branch('writer', (run) => run.setState({ units: 'imperial' }));
  const reader = branch('reader', async (run) => (await run.call(pay, run.state)).value);
  const host = testHost({ agent: parallel({ name: 'both', agents: [writer, reader], state }) });
  const { interrupts } = await host.send('go');
  expect((await host.resume(approval(interrupts[0]))).finished?.result[1]).toEqual({ units: 'imperial' });
});

test('an agent that has just started a sub-agent does not read its change any sooner in a replay', async () => {
  const writer = codeAgent('writer', (run) => run.setState({ units: 'imperial' }) ?? run.call(pay, {}));
  const run = async (run) => (await Promise.all([run.agent(writer), run.call(pay, run.state)]))[1].value;
  const host = testHost({ agent: codeAgent('main', run, { state }) });
  const { interrupts } = await host.send('go');
  expect((await host.resume(...interrupts.map((each) => approval(each)))).finished?.result).toEqual(state);
});
