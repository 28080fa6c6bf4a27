import { agUi, defineAgent } from 'agui-local';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { hostedClient, said } from '../support/client.js';
import { calls, gate, modelOfSteps, says } from '../support/models.js';
import { shop } from '../support/shop.js';
import { sleep, virtualBrowser } from './support/virtual-browser.js';

let restore;
beforeEach(() => {
  restore = virtualBrowser();
});
afterEach(() => restore());

/** Lets a minute go by, in which `acting` has to settle. */
async function settle(acting?) {
  const settled = vi.fn();
  void Promise.resolve(acting).then(settled);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(settled).toHaveBeenCalled();
}

const lostRequest = () => Promise.reject(new TypeError('Failed to fetch'));
const lostReply = (pass) => pass().then(lostRequest);

/** A tab whose requests meet `tab.fault(pass, body)`, if that is set, and a second tab that only watches. */
async function twoTabs(hostOptions, clientOptions?) {
  const hosted = hostedClient(hostOptions, clientOptions);
  const tab = { ...hosted, fault: undefined, watcher: hosted.client.thread('t-1') };
  tab.client = hosted.open({
    fetch(url, init) {
      const pass = () => hosted.fetch(url, init);
      return tab.fault?.(pass, JSON.parse(init.body)) ?? pass();
    },
  });
  const thread = tab.client.thread('t-1');
  tab.watcher.subscribe(() => {});
  await settle();
  return Object.assign(tab, { thread });
}

const approve = (thread) =>
  thread.answer({
    interruptId: thread.getSnapshot().interrupts[0].id,
    status: 'resolved',
    payload: { approved: true },
  });

test('a message that did not arrive goes with the next answer', async () => {
  const tab = await twoTabs({ agent: shop().agent });
  await settle(tab.thread.send('refund'));
  tab.fault = lostRequest;
  await settle(tab.thread.send('thanks'));
  tab.fault = undefined;
  await settle(approve(tab.thread));
  expect(said(tab.watcher.getSnapshot()).at(-1)).toBe('You said: thanks');
});

test('a request that arrived without a reply changes the state once, and its error clears', async () => {
  const agent = defineAgent({ name: 'a', state: { count: 0 }, run: (run) => run.text('ok') });
  const tab = await twoTabs({ agent, adapter: agUi({ accept: { state: (state) => state } }) });
  await settle(tab.thread.send('one'));
  tab.thread.setState(({ count }) => ({ count: count + 1 }));
  tab.fault = lostReply;
  await settle(tab.thread.send('two'));
  tab.fault = undefined;
  tab.thread.subscribe(() => {});
  await settle();
  expect(tab.thread.getSnapshot()).toMatchObject({ status: 'idle', state: { count: 1 } });
});

test.each([
  ['delete', (tab) => tab.client.threads.delete('t-1').catch(() => {})],
  ['stop', (tab) => tab.thread.stop()],
])('other tabs learn of a %s whose reply is lost', async (_, act) => {
  const tab = await twoTabs({ agent: shop().agent });
  await settle(tab.thread.send('refund'));
  tab.fault = lostReply;
  await settle(act(tab));
  expect(tab.watcher.getSnapshot()).toMatchObject({ status: 'idle', interrupts: [] });
});

test("a handler's result is stored though the first attempt is lost", async () => {
  const { pickDate } = shop();
  const model = modelOfSteps(
    [...calls('pick_date', { month: 'a' }), ...calls('pick_date', { month: 'b' })],
    says('ok'),
  );
  const tab = await twoTabs({ agent: defineAgent({ name: 'a', model, tools: [pickDate] }) });
  tab.thread.registerTool({ name: 'pick_date' });
  await settle(tab.thread.send('go'));
  tab.fault = vi.fn().mockImplementationOnce(lostRequest);
  await settle(tab.thread.respond(tab.thread.getSnapshot().pendingCalls[0].id, { date: 'd' }));
  expect(tab.watcher.getSnapshot().toolCalls).toMatchObject([{ status: 'done' }, { status: 'waiting' }]);
});

test('stop ends the wait for a host that never answers', async () => {
  const tab = await twoTabs({ agent: shop().agent });
  tab.fault = () => gate().opened;
  await settle(Promise.all([tab.thread.send('hi'), tab.thread.stop()]));
  expect(tab.thread.getSnapshot()).toMatchObject({ status: 'error', error: { code: 'ERR_NETWORK' } });
});

test('stop gives up a stream that has stalled', async () => {
  const tab = await twoTabs({ agent: shop({ delayMs: 100_000 }).agent });
  const stalling = new TransformStream({
    transform(chunk, controller) {
      controller.enqueue(chunk);
      return gate().opened;
    },
  });
  tab.fault = (pass, { runId }) =>
    runId && pass().then((reply) => new Response(reply.body.pipeThrough(stalling), reply));
  void tab.thread.send('hi');
  await settle();
  await settle(tab.thread.stop());
  expect(tab.thread.getSnapshot()).toMatchObject({ status: 'idle', outcome: 'cancelled' });
});

test.each([
  ['is lost', lostRequest, undefined],
  ["meets a proxy's 500", async () => new Response('', { status: 500 }), (thread) => thread.send('new')],
])('a thread is loaded after all if the first probe %s', async (_, fault, act) => {
  const { client, open, fetch } = hostedClient({ agent: shop().agent });
  await settle(client.thread('t-1').send('old'));
  const thread = open({ fetch: vi.fn(fetch).mockImplementationOnce(fault) }).thread('t-1');
  await settle();
  await settle(act?.(thread));
  expect(said(thread.getSnapshot()).slice(0, 2)).toEqual(['old', 'You said: old']);
});

test('a host is found though the probes before and after the first run are lost', async () => {
  const { client, open, fetch } = hostedClient({ agent: shop().agent });
  await settle(client.thread('t-1').send('old'));
  let losses = 2;
  const losing = (url, init) => (JSON.parse(init.body).op && losses-- > 0 ? lostRequest() : fetch(url, init));
  const thread = open({ fetch: losing }).thread('t-1');
  await settle(thread.send('new'));
  expect(said(thread.getSnapshot())).toEqual(['old', 'You said: old', 'new', 'You said: new']);
});

test('a handler is claimed though its run was sent before the host was known', async () => {
  const { open, fetch, bodies } = hostedClient({ agent: shop().agent });
  const thread = open({ fetch: vi.fn(fetch).mockImplementationOnce(lostRequest) }).thread('t-1');
  thread.registerTool({ name: 'pick_date', handler: () => ({ date: 'd' }) });
  await settle(thread.send('book'));
  expect(bodies.map(({ op }) => op ?? 'run').slice(0, 4)).toEqual(['run', 'follow', 'claim', 'run']);
});

test('a worker that is slow to start is waited for, so the first run is detached', async () => {
  const { open, fetch, runs } = hostedClient({ agent: shop().agent });
  const ready = sleep(20_000);
  const whenReady = (url, init) => ready.then(() => fetch(url, init));
  await settle(
    open({ fetch: Object.assign(whenReady, { ready }) })
      .thread('t-1')
      .send('hi'),
  );
  expect(runs()).toMatchObject([{ agUiLocal: { version: 2 } }]);
});

test('a regenerate that arrived without a reply changes the state once, though the thread has moved on', async () => {
  const agent = defineAgent({ name: 'a', state: { count: 0 }, run: (run) => run.text('ok') });
  const tab = await twoTabs({ agent, adapter: agUi({ accept: { state: (state) => state } }) });
  await settle(tab.thread.send('one'));
  tab.thread.setState(({ count }) => ({ count: count + 1 }));
  tab.fault = lostReply;
  await settle(tab.thread.regenerate());
  await settle(tab.watcher.send('two'));
  tab.fault = undefined;
  await settle(tab.thread.send('three'));
  expect(tab.watcher.getSnapshot().state).toEqual({ count: 1 });
});

test.each(['regenerate', 'retry'])(
  "a second %s keeps the user's change of state that went with the first",
  async (again) => {
    const run = (run) => (again === 'retry' ? Promise.reject(new Error('Down')) : run.text('ok'));
    const agent = defineAgent({ name: 'a', state: { units: 'metric' }, run });
    const tab = await twoTabs({ agent, adapter: agUi({ accept: { state: (state) => state } }), onError() {} });
    await settle(tab.thread.send('one'));
    tab.thread.setState({ units: 'imperial' });
    await settle(tab.thread[again]());
    expect(tab.watcher.getSnapshot().state).toEqual({ units: 'imperial' });
    await settle(tab.thread[again]());
    expect([tab.thread, tab.watcher].map((each) => each.getSnapshot().state.units)).toEqual(['imperial', 'imperial']);
  },
);

test("a regenerate takes back the agent's changes of state, and keeps the user's that came between them", async () => {
  function run(run) {
    run.setState((state) => ({ ...state, answers: state.answers + 1 }));
    run.text('ok');
  }
  const agent = defineAgent({ name: 'a', state: { units: 'metric', answers: 0 }, run });
  const tab = await twoTabs({ agent, adapter: agUi({ accept: { state: (state) => state } }) });
  await settle(tab.thread.send('one'));
  await settle(tab.thread.regenerate());
  for (const units of ['imperial', 'nautical']) {
    tab.thread.setState((state) => ({ ...state, units }));
    await settle(tab.thread.regenerate());
    await settle(tab.thread.regenerate());
    expect(tab.watcher.getSnapshot().state).toEqual({ units, answers: 1 });
  }
});

test('2,000 edits in a row all apply, in order, to a state that another tab has changed since', async () => {
  const agent = defineAgent({ name: 'a', state: { count: 0, note: '' }, run: (run) => run.text('ok') });
  const tab = await twoTabs({ agent, adapter: agUi({ accept: { state: (state) => state } }) });
  await settle(tab.thread.send('one'));
  tab.thread.subscribe(() => {});
  for (let n = 0; n < 2000; n++) tab.thread.setState((state) => ({ ...state, count: state.count + 1 }));
  tab.thread.setState((state) => ({ ...state, count: state.count * 2 }));
  tab.watcher.setState({ count: 1, note: 'theirs' });
  await settle(tab.watcher.send('two'));
  expect(tab.thread.getSnapshot().state).toEqual({ count: 4002, note: 'theirs' });
  await settle(tab.thread.send('three'));
  expect(tab.watcher.getSnapshot().state).toEqual({ count: 4002, note: 'theirs' });
});
