import { memorySessions } from 'agui-local/storage';
import { expect } from 'vitest';
import { summarise } from '../../support/events.js';
import { approval, cancelled, resolved, user } from '../../support/host.js';
import { handedOver, keyOf, ledgerApp } from './ledger.js';
import { mortalHost } from './mortal-host.js';
import { expectTakesMessage, handleInPage, runInput } from './page.js';

/** All that a page may be told in these schedules. A divergence or a damaged thread is a fault of ours. */
const EXPECTED_CODES =
  /^ERR_(CONCURRENT_RUN|RUN_INTERRUPTED|HOST_LOST|STORAGE_UNAVAILABLE|NO_USER_TURN|THREAD_NOT_FOUND|INVALID_RUN_INPUT)$/;

const INJECTED = /^(The disk failed|The model failed|This host is dead)\.$/;

const ticks = async (count) => {
  for (let tick = 0; tick < count; tick++) await new Promise(setImmediate);
};

/** Plays steps against two hosts on one store, beside a model of what the person has said and approved. */
export async function playSchedule({ steps, delays, locksWork, failingAnswers }) {
  let waits = 0;
  const pass = () => ticks(delays[waits++ % delays.length]);
  let answers = 0;
  let isOver = false;
  const app = ledgerApp(pass, () => !isOver && failingAnswers.includes(answers++));
  const memory = memorySessions();
  const store = locksWork ? memory : { ...memory, lock: async () => async () => {} };
  const hosts = [];
  const sent = [];
  const inputs = [];
  const unexpectedErrors = [];
  const onError = (error) => INJECTED.test(error.message) || unexpectedErrors.push(error);
  let view = summarise([]);

  function spawn() {
    const strike = (moment) => async () => {
      await pass();
      const { mishap } = host;
      if (mishap?.moment !== moment || --mishap.writes !== 0) return;
      if (mishap.kind === 'crash') host.life.kill();
      else throw new Error('The disk failed.');
    };
    const host = mortalHost(
      store,
      { agent: app.agent, onError },
      { beforeWrite: strike('before'), afterWrite: strike('after') },
    );
    return host;
  }

  async function hear(host, responding, hangUpAfter?) {
    const heard = await host.hear(responding, hangUpAfter);
    const code = heard.error?.code ?? heard.body?.code;
    if (code && !(code === 'ERR_RUN_FAILED' && failingAnswers.length > 0)) expect(code).toMatch(EXPECTED_CODES);
    if (heard.finished) view = heard;
    return heard;
  }

  function post(host, step, fields) {
    const input = runInput({ ...(step.isStock && { agUiLocal: undefined }), ...fields });
    inputs.push(input);
    return hear(host, host.post(input), step.hangUpAfter);
  }

  async function say(host, step, topic, fields = {}) {
    const entry = { message: user(`${topic}-${sent.length}`), replaces: fields.agUiLocal?.replaces };
    sent.push(entry);
    const heard = await post(host, step, { messages: [entry.message], ...fields });
    // A stock client's resume gets status 200 even if it fails, so only its ending acknowledges it.
    entry.isAcknowledged = fields.resume ? heard.finished && !heard.error : heard.status === 200;
  }

  const pick = (list, { choice }) => list[choice % list.length];
  function answer(host, step, interrupts, entryFor) {
    if (interrupts.length === 0) return say(host, step, 'job');
    if (entryFor === approval) for (const interrupt of interrupts) app.approved.add(keyOf(interrupt));
    return post(host, step, { resume: interrupts.map((interrupt) => entryFor(interrupt)) });
  }

  const actions = {
    send: (host, step) => say(host, step, pick(['job', 'job', 'chat'], step)),
    sendInstead: (host, step) => say(host, step, 'job', { resume: view.interrupts.map(cancelled) }),
    deny: (host, step) => answer(host, step, view.interrupts.slice(-1), (item) => resolved(item, { approved: false })),
    async goOn(host, step) {
      const [call] = handedOver(view);
      if (!call) return answer(host, step, view.interrupts.slice(0, 1 + (step.choice % 2)), approval);
      const message = await handleInPage(host, app, call);
      if (message && step.choice % 2) await hear(host, host.operation('reply', { message }));
      return post(host, step, { messages: message ? [message] : [] });
    },
    stop: (host) => hear(host, host.operation('stop')),
    reload: (host, step) => hear(host, host.operation('load'), step.hangUpAfter),
    repeat: (host, step) => inputs.length > 0 && hear(host, host.post(pick(inputs.slice(-2), step))),
    retry: (host, step) => post(host, step, { agUiLocal: { version: 1, regenerate: true } }),
    edit: (host, step) => say(host, step, 'job', { agUiLocal: { version: 1, replaces: pick(sent, step)?.message.id } }),
    kill: (host) => host.life.kill(),
  };

  const underWay = [];
  for (const step of steps) {
    if (hosts[step.host]?.life.isDead !== false) hosts[step.host] = spawn();
    const host = hosts[step.host];
    host.mishap = step.mishap && { ...step.mishap };
    const acting = Promise.resolve(actions[step.action](host, step));
    underWay.push(acting);
    await Promise.race([acting, ...(step.overlapAfter === undefined ? [] : [ticks(step.overlapAfter)])]);
  }
  await Promise.all(underWay);
  for (const host of hosts) await host?.handler.idle();

  isOver = true;
  const last = mortalHost(memory, { agent: app.agent });
  expect(unexpectedErrors).toEqual([]);
  await last.operation('stop');
  const messages = await expectTakesMessage(last);
  app.expectSound(messages);
  expectNoneLost(sent, messages, await storedMessageIds(memory));
  return app.effects;
}

async function storedMessageIds(store) {
  const { records } = await store.read({ namespace: '', principal: '', threadId: 't-1' });
  return records.flatMap(({ type, id }) => (type === 'message' ? id : []));
}

/** Racing messages may be stored in either order, so the log gives the order and the model gives what edits leave. */
function expectNoneLost(sent, messages, storedIds) {
  for (const { message, isAcknowledged } of sent) if (isAcknowledged) expect(storedIds).toContain(message.id);
  const standing = [];
  for (const id of storedIds) {
    const replaces = sent.find(({ message }) => message.id === id)?.replaces;
    if (replaces) standing.length = standing.indexOf(replaces);
    standing.push(id);
  }
  expect(storedIds, 'no message is stored twice').toEqual([...new Set(storedIds)]);
  expect(messages.filter(({ role }) => role === 'user').map(({ id }) => id)).toEqual(standing);
}
