import { HttpAgent } from '@ag-ui/client';
import { agUi, defineAgent, scriptedModel } from 'agui-local';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { codeAgent, toolOf } from '../support/agents.js';
import { AGENT_URL, approval, cancelled, resolved, testHost, toolReply, user } from '../support/host.js';
import { calls, finish, mockModel, modelOfSteps, says } from '../support/models.js';
import { agentShapes, buildAgent } from '../support/random-agents.js';
import { PICK_DATE, shop } from '../support/shop.js';

const { pickDate, refund } = shop();
const search = toolOf('search', async ({ q }, { activity, setState }) => {
  activity('search', { q, found: [] });
  await Promise.resolve();
  activity('search', { q, found: [1] });
  setState((state) => ({ searches: (state?.searches ?? 0) + 1 }));
  return 'found';
});
const tools = [search, refund, pickDate];
const REFUND = { orderId: 'o', amount: 1 };

const scripted = (call) => (name) => {
  const steps = [{ reasoning: 'Let me think.', text: 'One moment please.', call }];
  return defineAgent({ name, tools, model: scriptedModel({ rules: [{ when: () => true, steps }] }) });
};
const LEAVES = {
  searches: scripted([1, 2].map((q) => ({ tool: search, args: { q } }))),
  mixed: scripted([
    { tool: refund, args: REFUND },
    { tool: pickDate, args: { month: 'May' } },
    { tool: search, args: { q: 3 } },
  ]),
  callFirst: (name) => {
    const steps = [[...calls('search', { q: 4 }), ...says('a'), ...says('b')], ...Array(50).fill(says('c'))];
    return defineAgent({ name, tools, model: modelOfSteps(...steps) });
  },
  breaksOff: (name) =>
    defineAgent({ name, model: mockModel(() => [says('half')[1], { type: 'error', error: 'cut' }, finish()]) }),
  code: (name) =>
    codeAgent(name, async (run) => {
      run.activity('plan', { done: false });
      const refunding = run.call(refund, REFUND);
      run.text('Meanwhile.');
      await Promise.all([refunding, run.ask({ message: 'Name?' })]);
      run.activity('plan', { done: true });
    }),
};

function clientOf(agent) {
  const host = testHost({ agent, adapter: agUi({ reasoning: true }) });
  return { host, client: new HttpAgent({ url: AGENT_URL, threadId: 't-1', fetch: host.fetch }) };
}

async function loadInto(host, initialMessages) {
  const client = new HttpAgent({ url: AGENT_URL, fetch: () => host.operation('load'), initialMessages });
  await client.runAgent();
  return client;
}

/** Where a page puts its own answer to a call is the page's choice, so those are compared apart. */
function split(messages) {
  const isReply = ({ content }) => content === '{"date":"1"}';
  return [messages.filter((message) => !isReply(message)), new Set(messages.filter(isReply).map(({ id }) => id))];
}

test('a loaded thread is what the official client holds after hearing the same runs live', async () => {
  const warn = vi.spyOn(console, 'warn');
  const shapes = agentShapes(Object.keys(LEAVES));
  const property = fc.asyncProperty(shapes, fc.infiniteStream(fc.boolean()), async (shape, approves) => {
    const { host, client } = clientOf(buildAgent(shape, LEAVES));
    const answer = (item) => {
      if (!approves.next().value) return cancelled(item);
      return item.reason === 'tool_call' ? approval(item) : resolved(item, 'y');
    };
    let pending = [];
    const subscriber = {
      onRunFinishedEvent({ event }) {
        pending = event.outcome.pendingToolCallIds ?? [];
      },
    };
    client.addMessage(user('go'));
    do {
      const replies = pending.splice(0).map((id) => toolReply(id, { date: '1' }));
      client.addMessages(replies);
      await client.runAgent({ tools: PICK_DATE, resume: client.pendingInterrupts.map(answer) }, subscriber);
      host.restart();
      const loaded = await loadInto(host, []);
      expect(split(loaded.messages)).toEqual(split(client.messages));
      expect([loaded.state, loaded.pendingInterrupts]).toEqual([client.state, client.pendingInterrupts]);
      expect((await host.load()).pendingCallIds).toEqual(pending);
    } while (pending.length + client.pendingInterrupts.length > 0);
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
  expect(warn).not.toHaveBeenCalled();
});

test('a client that already holds reasoning and activity keeps their order when it loads the thread', async () => {
  const { host, client } = clientOf(LEAVES.searches('main'));
  client.addMessage(user('go'));
  await client.runAgent();
  const live = client.messages;
  expect((await loadInto(host, live)).messages).toEqual(live);
  expect(live.map(({ role }) => role)).toEqual(expect.arrayContaining(['reasoning', 'activity']));
});
