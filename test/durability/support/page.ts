import { expect } from 'vitest';
import { toolReply, user } from '../../support/host.js';
import { PAGE_TOOLS } from './ledger.js';
import { OWN_CLIENT } from './mortal-host.js';

export const runInput = (fields) => ({ runId: crypto.randomUUID(), tools: PAGE_TOOLS, ...OWN_CLIENT, ...fields });

/** Claims a frontend call and, if that is granted, has its effect. Undefined if there is nothing to send. */
export async function handleInPage(host, app, { id, key }) {
  const verdict = (await host.hear(host.operation('claim', { callId: id }))).body?.verdict;
  if (verdict === 'granted') {
    app.effects.push(key);
    return toolReply(id, key);
  }
  if (verdict !== 'outcome-unknown') return undefined;
  return { ...toolReply(id, null), error: '', metadata: { 'agui-local': { error: 'outcome-unknown' } } };
}

/** A thread that is at rest must answer a new message. Returns its transcript after that. */
export async function expectTakesMessage(host) {
  const answer = await host.run(runInput({ messages: [user('chat at last')] }));
  expect(answer.error).toBeUndefined();
  expect(answer.text).toBe('Heard chat at last');
  return (await host.load()).messages;
}
