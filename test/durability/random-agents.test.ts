import { agUi } from 'agui-local';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { codeAgent, toolOf } from '../support/agents.js';
import { approval, testHost } from '../support/host.js';

const SCHEDULES = Number(process.env.SCHEDULES ?? 200);
const SEED = Number(process.env.SEED ?? 1);

const { program } = fc.letrec((tie) => {
  const programs = fc.array(tie('program'), { minLength: 2, maxLength: 3 });
  return {
    program: fc.array(tie('step'), { minLength: 1, maxLength: 3 }),
    step: fc.oneof(
      { maxDepth: 2, withCrossShrink: true },
      { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('set', 'count', 'say', 'once', 'look', 'pay') }) },
      fc.record({ kind: fc.constant('slow'), ticks: fc.nat(3) }),
      fc.record({ kind: fc.constantFrom('sub-agents', 'branches', 'steps'), programs }),
    ),
  };
});

/** What the user does at each pause: which card they approve, and what happens before that. */
const choices = fc.infiniteStream(fc.record({ card: fc.nat(), restarts: fc.boolean(), edits: fc.boolean() }));

/** An agent that follows a program, and passes the state that it reads to every tool. */
function agentOf(steps, ran) {
  async function execute(args) {
    ran.push(args);
    for (let tick = 0; tick < (args.ticks ?? 0); tick++) await new Promise(setImmediate);
  }
  const [look, pay] = [toolOf('look', execute), toolOf('pay', execute, { needsApproval: true })];

  async function follow(run, steps, path) {
    for (const [index, { kind, ticks, programs }] of steps.entries()) {
      const at = `${path}${index}`;
      const inParallel = (start) => Promise.all(programs.map((each, branch) => start(each, `${at}_${branch}_`)));
      if (kind === 'set') run.setState({ ...run.state, last: at });
      else if (kind === 'count') run.setState((state) => ({ ...state, count: state.count + 1 }));
      else if (kind === 'say') run.text(at);
      else if (kind === 'once') await run.once(at, () => at);
      else if (kind === 'branches') await inParallel((each, name) => follow(run, each, name));
      else if (kind === 'steps') await inParallel((each, name) => run.step(name, () => follow(run, each, name)));
      else if (kind === 'sub-agents') {
        await inParallel((each, name) => run.agent(codeAgent(`agent_${name}`, (own) => follow(own, each, name))));
      } else await run.call(kind === 'pay' ? pay : look, { at, ticks, state: run.state });
    }
  }
  return codeAgent('main', (run) => follow(run, steps, ''), { state: { count: 0 } });
}

const countOf = (steps, kinds) =>
  steps.reduce(
    (sum, { kind, programs = [] }) => sum + Number(kinds.includes(kind)) + countOf(programs.flat(), kinds),
    0,
  );

async function check(steps, choices) {
  const ran = [];
  const host = testHost({ agent: agentOf(steps, ran), adapter: agUi({ accept: { state: (given) => given } }) });
  const approved = [];
  await host.send('go');
  for (const { card, restarts, edits } of choices) {
    const { interrupts, cursor } = await host.status();
    if (interrupts.length === 0) break;
    if (restarts) host.restart();
    if (edits) await host.submit({ state: { note: card } }, { changedParts: { note: true }, madeAt: cursor });
    const interrupt = interrupts[card % interrupts.length];
    approved.push(interrupt.metadata['agui-local'].toolCall.args);
    await host.command({ resume: [approval(interrupt)] });
  }
  expect(host.errors).toEqual([]);
  expect(approved.length).toBe(countOf(steps, ['pay']));
  expect(ran).toEqual(expect.arrayContaining(approved));
  expect(ran.length).toBe(countOf(steps, ['pay', 'look', 'slow']));
  expect(new Set(ran.map(({ at }) => at)).size).toBe(ran.length);
}

test(`${SCHEDULES} random agents replay on the state that they first read`, { timeout: SCHEDULES * 600 }, async () => {
  await fc.assert(fc.asyncProperty(program, choices, check), {
    seed: SEED,
    numRuns: SCHEDULES,
    includeErrorInReport: true,
  });
});
