import { agUi, DEFAULT_CUSTOM_EVENTS, defineAgent, defineFrontendTool } from 'agui-local';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, toolOf } from '../support/agents.js';
import { approval, resolved, testHost, toolReply } from '../support/host.js';
import { finish, mockModel, modelOfSteps, says } from '../support/models.js';
import { agentShapes, buildAgent } from '../support/random-agents.js';

// One character, so that no way of cutting a stream into pieces can hide it.
const SECRET = '§';
const LOADED = { open: 'visible', deep: [{ pin: SECRET }, { apiToken: { parts: [SECRET] } }] };
const PAGE_TOOLS = [{ name: 'show', description: '' }];

function leavesWith(redact, pieceLength) {
  const streamed = (toolName, input) => [
    { type: 'tool-input-start', id: 'c', toolName },
    ...input
      .match(new RegExp(`.{1,${pieceLength}}`, 'g'))
      .map((delta) => ({ type: 'tool-input-delta', id: 'c', delta })),
    { type: 'tool-call', toolCallId: 'c', toolName, input },
  ];
  const share = (to) => {
    to.setState((state) => ({ ...state, pin: `${SECRET}${state?.pin}`, list: [LOADED, ...(state?.list ?? [])] }));
    to.setState((state) => ({ ...state, myToken: { ...state.myToken, [`k${SECRET}`]: state.pin } }));
    to.activity('work', { pin: SECRET });
    to.activity('work', { pin: `${SECRET}2`, ...LOADED });
  };
  const echo = (args, context) => {
    share(context);
    context.progress(LOADED);
    return args;
  };
  const tools = [
    toolOf('plain', echo),
    toolOf('gated', echo, { needsApproval: true, editable: [] }),
    toolOf('throws', () => Promise.reject(new Error(SECRET))),
    defineFrontendTool({ name: 'show', description: '', input: z.looseObject({}), needsApproval: true }),
  ];
  const driven = (model) => (name) => defineAgent({ name, model, tools, redact, instructions: SECRET });
  const calling = (tool, input = JSON.stringify(LOADED)) => driven(modelOfSteps(streamed(tool, input), says('ok')));
  const coded = (run) => (name) => codeAgent(name, run, { redact, tools });
  return {
    ...Object.fromEntries(['plain', 'gated', 'throws', 'show', 'unknown'].map((tool) => [tool, calling(tool)])),
    truncated: calling('plain', `{"open":1,"pin":"${SECRET}`),
    malformed: calling('plain', `{'pin': '${SECRET}'}`),
    escaped: calling('plain', `{"p\\u0069n" : "\\"}${SECRET}"}`),
    modelFails: driven(mockModel(() => [{ type: 'error', error: new Error(SECRET) }, finish()])),
    codeFails: coded(() => Promise.reject(new Error(SECRET))),
    code: coded(async (run) => {
      share(run);
      run.custom('note', LOADED);
      run.report('fact', LOADED);
      await run.ask({ message: 'Go on?' });
      return run.call(tools[1], LOADED);
    }),
  };
}

/** Answers every pause, restarting each time, and returns all that a page could have read. */
async function everythingServed(agent) {
  const whole = (payload) => payload;
  const custom = {
    ...DEFAULT_CUSTOM_EVENTS,
    fact: whole,
    'agui-local.tool_progress': whole,
    'agui-local.trace': whole,
  };
  const threads = { bind: () => ({ principal: SECRET }) };
  const host = testHost({ agent, threads, adapter: agUi({ custom, reasoning: true }) });
  const served = [];
  for (let run = await host.send('go', { tools: PAGE_TOOLS, runId: 'first' }); ; ) {
    host.restart();
    served.push(run.events, (await host.load()).events, await (await host.operation('export')).json());
    const resume = run.interrupts.map((item) =>
      item.reason === 'input_required' ? resolved(item, 'y') : approval(item),
    );
    const messages = run.pendingCallIds.map((id) => toolReply(id, LOADED));
    if (resume.length + messages.length === 0) break;
    run = await host.run({ resume, messages });
  }
  served.push((await host.run({ runId: 'first' })).events, await (await host.operation('list')).json());
  return JSON.stringify(served);
}

const POLICY = { fields: ['pin'], patterns: [/token$/gi] };

test('no planted secret is in any stream, loaded transcript or export of any composition', async () => {
  const shapes = agentShapes(Object.keys(leavesWith(POLICY, 1)));
  const property = fc.asyncProperty(shapes, fc.integer({ min: 1, max: 20 }), async (shape, pieceLength) => {
    const served = await everythingServed(buildAgent(shape, leavesWith(POLICY, pieceLength)));
    expect(served.match(new RegExp(`.{0,200}${SECRET}`))?.[0]).toBeUndefined();
  });
  await fc.assert(property, { seed: 11, numRuns: 40 });
});

test.each(['plain', 'gated', 'show', 'unknown', 'truncated', 'malformed', 'escaped', 'code'])(
  'the %s agent shows its secret without the policy, and not with it',
  async (kind) => {
    expect(await everythingServed(leavesWith(undefined, 3)[kind]('a'))).toContain(SECRET);
    expect(await everythingServed(leavesWith(POLICY, 3)[kind]('a'))).not.toContain(SECRET);
  },
);
