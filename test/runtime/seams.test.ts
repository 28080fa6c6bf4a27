import { on } from 'node:events';
import { agentRunner, agUiSerializer, agUiSse, HostError, REDACTED, runEventSse, sequence } from 'agui-local';
import { expect, onTestFinished, test } from 'vitest';
import { codeAgent } from '../support/agents.js';
import { readRun } from '../support/events.js';
import { jsonRequest, testHost } from '../support/host.js';
import { gate } from '../support/models.js';
import { shop } from '../support/shop.js';

/** A protocol of its own: `{ say }` or `{ yes }` in, raw run events out. */
const plainAdapter = {
  framing: runEventSse,
  read({ say, yes }) {
    if (!say && !yes) throw new HostError('ERR_INVALID_RUN_INPUT', 'The body needs say or yes.');
    const runId = crypto.randomUUID();
    return {
      threadId: 'only',
      runId,
      plan: ({ interrupts }) =>
        say
          ? { messages: [{ id: runId, content: say }] }
          : { answers: interrupts.map(({ id }) => ({ id, status: 'resolved', payload: { approved: true } })) },
      translate: () => ({ event: (event) => [event], settle: (settlement) => [{ type: 'over', ...settlement }] }),
    };
  },
};

test('a second adapter pauses and resumes on the same host, with nothing of AG-UI on the wire', async () => {
  const { agent, refunds } = shop();
  const { handler } = testHost({ agent, adapter: plainAdapter });
  const post = async (body) => (await handler(jsonRequest(body))).text();
  expect(await post({ say: 'refund' })).toContain('event: over\ndata: {"type":"over","kind":"paused"');
  const resumed = await post({ yes: true });
  expect(resumed).toContain('"kind":"finished","result":"Refunded 100."');
  expect(resumed).not.toMatch(/RUN_|TOOL_CALL/);
  expect([refunds.length, JSON.parse(await post({})).code]).toEqual([1, 'ERR_INVALID_RUN_INPUT']);
});

test('the runner, the serializer and the framing carry a pause and its resume over a MessageChannel', async () => {
  const { agent, refunds } = shop();
  const runner = agentRunner({ agent: sequence({ name: 'top', agents: [agent] }) });
  const { port1: page, port2: backend } = new MessageChannel();
  onTestFinished(() => page.close());
  backend.onmessage = async ({ data: { runId, resume, ...turn } }) => {
    const serializer = agUiSerializer({ threadId: 't-1', runId, resume });
    const send = (events) => backend.postMessage({ frames: events.map(agUiSse().frame).join('') });
    const onEvent = (event) => send(serializer.event(event));
    send(serializer.settle(await runner.run({ threadId: 't-1', runId, ...turn, onEvent })));
    backend.postMessage({ suspension: JSON.stringify(serializer.suspension()) });
  };
  async function request(message) {
    page.postMessage(message);
    let body = '';
    for await (const [{ frames, suspension }] of on(page, 'message')) {
      if (suspension) return { ...(await readRun(new Response(body))), suspension: JSON.parse(suspension) };
      body += frames;
    }
  }

  const paused = await request({ runId: 'r-1', message: 'refund' });
  const [{ id, toolCallId }] = paused.interrupts;
  const answers = [{ id, status: 'resolved', payload: { approved: true } }];
  const resumed = await request({ runId: 'r-2', resume: paused.suspension, answers });
  expect(resumed.ofType('SUBAGENT_STARTED')).toEqual(paused.ofType('SUBAGENT_STARTED'));
  expect(resumed.events.filter((event) => event.toolCallId)).toMatchObject([{ type: 'TOOL_CALL_RESULT', toolCallId }]);
  expect([resumed.text, refunds.length, resumed.suspension]).toEqual(['Refunded 100.', 1, { agents: [], steps: [] }]);
});

test("a runner's listener hears redacted events, and one that throws does not end the run", async () => {
  const errors = [];
  const heard = [];
  const agent = codeAgent('main', (run) => run.custom('card', { pin: 1 }), { redact: { fields: ['pin'] } });
  const runner = agentRunner({ agent, onError: (error) => errors.push(error) });
  const onEvent = (event) => heard.push(event) && event.no.such;
  expect((await runner.run({ threadId: 't', message: 'go', onEvent })).kind).toBe('finished');
  expect([heard.at(-1).value, errors.length]).toEqual([{ pin: REDACTED }, heard.length]);
});

test("a runner's signal cancels its run", async () => {
  const stop = new AbortController();
  const agent = codeAgent('main', () => {
    stop.abort();
    return gate().opened;
  });
  expect((await agentRunner({ agent }).run({ threadId: 't', message: 'go', signal: stop.signal })).kind).toBe(
    'cancelled',
  );
});
