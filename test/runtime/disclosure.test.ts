import { agUi, DEFAULT_CUSTOM_EVENTS, defineAgent, modelCall, parallel, ToolError } from 'agui-local';
import { describe, expect, test, vi } from 'vitest';
import { hostRunning, hostWithModel, resultsSeenBy, toolOf } from '../support/agents.js';
import { ownClient, testHost } from '../support/host.js';
import { calls, finish, mockModel, modelOfSteps, says } from '../support/models.js';

async function runWithTool(execute, options = {}) {
  const model = modelOfSteps(calls('work', {}), says('done'));
  const host = hostWithModel(model, { tools: [toolOf('work', execute)] }, { adapter: agUi(options) });
  return { host, model, run: await host.send('go') };
}

describe('a failed tool', () => {
  const thrown = new Error('postgres://secret');
  const throwing = () => Promise.reject(thrown);

  test('is fixed words and a mark; the thrown value goes to onError alone', async () => {
    const { host, model, run } = await runWithTool(throwing);
    expect(run.results).toEqual([{ error: { kind: 'tool-failed', message: 'The tool failed.' } }]);
    expect(run.ofType('TOOL_CALL_RESULT')[0].metadata).toEqual({ 'agui-local': { error: 'tool-failed' } });
    expect(run.custom('agui-local.standing')).toEqual([{ standing: 'tool-failed' }]);
    const stored = await host.sessions.read({ namespace: '', principal: '', threadId: 't-1' });
    expect(JSON.stringify([model.requests, stored])).not.toContain('secret');
    expect(host.errors).toEqual([thrown]);
  });

  test("shows the thrown text with toolErrors: 'served'", async () => {
    const { run } = await runWithTool(throwing, { toolErrors: 'served' });
    expect(run.results[0].error.message).toBe(thrown.message);
  });

  test("shows a ToolError's words to the page and the model", async () => {
    const { host, model, run } = await runWithTool(() => Promise.reject(new ToolError('No such order.')));
    const error = { kind: 'rejected', message: 'No such order.' };
    expect([run.results[0], resultsSeenBy(model)[0].value, host.errors]).toEqual([{ error }, { error }, []]);
  });

  test('is also one whose result is not JSON', async () => {
    expect((await runWithTool(() => Number.NaN)).run.results[0].error.kind).toBe('invalid-output');
  });
});

test('a failed run is fixed words and a code, and by default the console gets the real error', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementationOnce(() => {});
  const thrown = new Error('secret');
  const run = await hostRunning(() => Promise.reject(thrown), { onError: undefined }).send('go');
  expect(run.events.slice(1)).toEqual([{ type: 'RUN_ERROR', message: 'The run failed.', code: 'ERR_RUN_FAILED' }]);
  expect(logged).toHaveBeenCalledWith('[agui-local]', thrown, { agent: 'main', principal: '', threadId: 't-1' });
});

test.each([false, true])('with reasoning: %s, reasoning is streamed and loaded only if on', async (reasoning) => {
  const model = modelOfSteps([{ type: 'reasoning-delta', id: 'r', delta: 'pondering' }, ...says('hi')]);
  const host = hostWithModel(model, {}, { adapter: agUi(reasoning ? { reasoning } : {}) });
  for (const { events } of [await host.send('go'), await host.load()]) {
    expect(JSON.stringify(events).includes('pondering')).toBe(reasoning);
  }
});

describe('custom events', () => {
  const progressing = (_args, { progress }) => progress({ percent: 50, path: '/private' });

  test('by default: routes, progress without its payload, and the standing', async () => {
    const { run } = await runWithTool(progressing);
    const [{ toolCallId }] = run.ofType('TOOL_CALL_START');
    expect(run.ofType('CUSTOM').map(({ name, value }) => [name, value])).toEqual([
      ['agui-local.route', { from: 'model', to: 'tools', iteration: 1 }],
      ['agui-local.tool_progress', { toolCallId, toolName: 'work' }],
      ['agui-local.route', { from: 'model', to: 'answer', iteration: 2 }],
      ['agui-local.standing', { standing: 'complete' }],
    ]);
    expect(run.ofType('STEP_STARTED').map(({ stepName }) => stepName)).toEqual(['iteration 1', 'iteration 2']);
  });

  test('a projection picks what goes out', async () => {
    const custom = { 'agui-local.tool_progress': ({ payload }, { toolCallId }) => [toolCallId, payload.percent] };
    const { run } = await runWithTool(progressing, { custom });
    expect(run.ofType('CUSTOM').map(({ value }) => value)).toEqual([[run.ofType('TOOL_CALL_START')[0].toolCallId, 50]]);
  });

  test('a projection that throws is reported, and costs only its event', async () => {
    const custom = { ...DEFAULT_CUSTOM_EVENTS, 'agui-local.tool_progress': ({ payload }) => payload.no.such };
    const { host, run } = await runWithTool(progressing, { custom });
    expect([run.text, run.outcome, host.errors]).toEqual(['done', 'success', [expect.any(TypeError)]]);
  });

  test('run.custom always goes out, and run.report only if listed', async () => {
    const host = hostRunning(
      (run) => {
        run.custom('confetti', { n: 1 });
        run.report('toString', { n: 2 });
      },
      { adapter: agUi({ custom: {} }) },
    );
    expect((await host.send('go')).ofType('CUSTOM')).toEqual([{ type: 'CUSTOM', name: 'confetti', value: { n: 1 } }]);
  });

  test('the trace has types and ids, and no content', async () => {
    const { run } = await runWithTool(() => 'content', { custom: { 'agui-local.trace': (event) => event } });
    expect(run.custom('agui-local.trace')).toContainEqual({ type: 'result', id: expect.any(String) });
    expect(JSON.stringify(run.ofType('CUSTOM'))).not.toContain('content');
  });
});

test('the developer is warned of state that our client has set and nothing accepts, and not of a stock client', async () => {
  const warnings = [];
  const agent = defineAgent({ name: 'a', run: () => 'ran' });
  const host = testHost({ agent, onWarning: (message) => warnings.push(message) });
  await host.send('one', { state: { units: 'metric' } });
  expect(warnings).toEqual([]);
  await host.send('two', { state: { units: 'metric' }, ...ownClient() });
  expect(warnings).toEqual([expect.stringContaining('agUi({ accept: { state } })')]);
});

describe('limits', () => {
  test('a model that never stops calling tools is stopped at maxIterations', async () => {
    const model = mockModel(() => [...calls('work', {}), finish()]);
    const run = await hostWithModel(model, { tools: [toolOf('work', () => 1)], maxIterations: 2 }).send('go');
    expect([run.outcome, run.results]).toEqual(['cancelled', [1, 1]]);
    expect(run.custom('agui-local.notice')).toMatchObject([{ code: 'limit-reached' }]);
  });

  test.each(['length', 'content-filter'])('an answer cut off by %s is no success', async (reason) => {
    const model = mockModel(() => [...says('half'), finish(reason)]);
    for (const host of [hostWithModel(model), testHost({ agent: modelCall({ name: 'one', model }) })]) {
      const run = await host.send('go');
      expect([run.outcome, run.custom('agui-local.standing')]).toEqual(['cancelled', [{ standing: 'limit-reached' }]]);
      expect(run.custom('agui-local.notice')).toMatchObject([{ code: expect.stringMatching(/^answer-/) }]);
    }
  });
});

describe('usage', () => {
  const using = (modelId, usage) => ({ ...mockModel(() => [...says('hi'), { ...finish(), usage }]), modelId });

  test('sub-agents count, by model; unknown counts are left out; cost follows the price table', async () => {
    const big = using('big', {
      inputTokens: { total: 100, cacheRead: 50, cacheWrite: 10 },
      outputTokens: { total: 10 },
    });
    const small = using('small', { inputTokens: {}, outputTokens: { total: 3, reasoning: 0 } });
    const agents = [big, big, small].map((model, i) => modelCall({ name: `m${i}`, model }));
    const prices = { big: { input: 2e6, output: 8e6, cachedInput: 1e6, cacheWriteInput: 3e6 } };
    const run = await testHost({ agent: parallel({ name: 'all', agents }), prices }).send('go');
    const cache = { cachedInputTokens: 100, cacheWriteInputTokens: 20 };
    expect(run.finished.usage.toSorted((a, b) => a.model.localeCompare(b.model))).toEqual([
      { provider: 'mock', model: 'big', inputTokens: 200, outputTokens: 20, totalTokens: 220, ...cache },
      { provider: 'mock', model: 'small', outputTokens: 3, reasoningTokens: 0 },
    ]);
    expect(run.custom('agui-local.cost')).toEqual([240, 480].map((total) => ({ model: 'big', cost: 240, total })));
  });

  test('a resumed run counts only its own calls, and a failed run reports what it used', async () => {
    const model = modelOfSteps(says('hi'));
    const host = hostRunning(async (run) => {
      await run.model({ model });
      await run.ask({ message: 'More?' });
      await run.model({ model });
    });
    const paused = await host.send('go');
    const resumed = await host.resume({ interruptId: paused.interrupts[0].id, status: 'cancelled' });
    const failed = await hostRunning((run) => run.model({ model }).then(() => run.no.such)).send('go');
    expect([paused.finished, resumed.finished, failed.error].map(({ usage }) => usage[0].totalTokens)).toEqual([
      15, 15, 15,
    ]);
  });
});
