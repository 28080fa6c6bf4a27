import { agUi, defineAgent } from 'agui-local';
import { expect, test } from 'vitest';
import { codeAgent, toolOf } from '../support/agents.js';
import { approval } from '../support/host.js';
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
