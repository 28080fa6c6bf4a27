import { agUi, defineAgent, defineFrontendTool, defineTool } from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import * as z from 'zod';
import { mortalHost } from '../../durability/support/mortal-host.js';
import { call, finished, paused, plainServer, text } from '../../support/client.js';
import { calls, finish, mockModel } from '../../support/models.js';
import { sleep } from './virtual-browser.js';

/** The tools that a message such as `mix-3` calls. `pay` and `wipe` need approval; a person answers `pick`. */
export const ERRANDS = {
  chat: [],
  fail: [],
  pay: ['pay'],
  paint: ['paint', 'paint'],
  pick: ['pick', 'paint'],
  wipe: ['wipe'],
  mix: ['pay', 'paint', 'pay', 'pick'],
};

const callsFor = (said) =>
  ERRANDS[said.split('-')[0]].map((name, i) => ({ name, args: { key: `${said}/${name}${i}`, amount: 1 } }));

const failsOnce = (failed, said) => said.startsWith('fail') && !failed.has(said) && failed.add(said);

/** Our host, which can be killed and comes back on the same store. */
export function errandHost({ effect, delay }) {
  const input = z.object({ key: z.string(), amount: z.number().positive() });
  const tool = (name, more) => ({ name, description: '', input, ...more });
  const gated = { needsApproval: true, editable: ['amount'] };
  const tools = [
    defineTool(tool('pay', { ...gated, execute: (args, call) => sleep(delay(), effect(args, call)) })),
    defineFrontendTool(tool('wipe', gated)),
    defineFrontendTool(tool('paint')),
    defineFrontendTool(tool('pick')),
  ];
  const failed = new Set();
  const model = mockModel(async function* ({ prompt }) {
    const said = prompt.findLast(({ role }) => role === 'user').content.at(-1).text;
    for (const delta of ['on ', said]) yield await sleep(delay()).then(() => ({ type: 'text-delta', id: '0', delta }));
    if (failsOnce(failed, said)) throw new Error('The model failed.');
    if (prompt.at(-1).role === 'user') yield* callsFor(said).flatMap(({ name, args }) => calls(name, args));
    yield finish();
  });
  const agent = defineAgent({ name: 'errands', model, tools, state: { notes: [] } });
  const options = { agent, adapter: agUi({ accept: { state: (state) => state } }), maxBodyBytes: 5000 };
  const store = memorySessions();
  let host = mortalHost(store, options);
  return {
    serve: (url, init) => ({ responding: host.fetch(url, init), died: host.life.died }),
    restart() {
      host.life.kill();
      host = mortalHost(store, options);
    },
  };
}

/** A server that keeps nothing, and complains of a history that a model's provider would refuse. */
export function errandServer({ complain, delay }) {
  const failed = new Set();
  const { fetch } = plainServer(async function* ({ messages, resume = [], runId }) {
    const ids = messages.map(({ id }) => id);
    if (new Set(ids).size < ids.length) complain('a message is sent twice');
    const results = messages.flatMap(({ toolCallId }) => toolCallId ?? []);
    if (new Set(results).size < results.length) complain('a call has two results');
    for (const { id } of messages.flatMap(({ toolCalls = [] }) => toolCalls)) {
      if (results.includes(id)) continue;
      if (!resume.some(({ interruptId }) => interruptId === id)) complain(`the call ${id} has no result`);
      yield { type: 'TOOL_CALL_RESULT', messageId: `${runId}/${id}`, toolCallId: id, content: 'settled' };
    }
    const said = messages.findLast(({ role }) => role === 'user').content;
    for (const event of text(`on ${said}`)) yield await sleep(delay()).then(() => event);
    if (failsOnce(failed, said)) return yield { type: 'RUN_ERROR', message: 'The model failed.' };
    const wanted = messages.at(-1).role === 'user' ? callsFor(said).filter(({ name }) => name !== 'wipe') : [];
    const gated = wanted.filter(({ name }) => name === 'pay');
    const made = (gated.length > 0 ? gated : wanted).map((each, i) => ({ ...each, id: `${runId}.${i}` }));
    for (const { id, name, args } of made) {
      for (const event of call(id, name, { ...args, key: `${args.key}@${id}` })) yield await sleep(1).then(() => event);
    }
    yield gated.length > 0
      ? paused(...made.map(({ id }) => ({ id, reason: 'tool_call', toolCallId: id })))
      : finished();
  });
  const refuse = async () => Response.json({ error: 'Too large.' }, { status: 413 });
  return {
    serve: (url, init) => ({ responding: init.body.includes('x'.repeat(5000)) ? refuse() : fetch(url, init) }),
    restart() {},
  };
}
