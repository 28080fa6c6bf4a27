import { HostError } from 'agui-local';
import { expect, test } from 'vitest';
import { hostRunning } from '../support/agents.js';
import { user } from '../support/host.js';

test("a refusal with a code of the app's own is still a refusal", async () => {
  const locals = () => Promise.reject(new HostError('ERR_NO_PLAN', 'Choose a plan first.'));
  const response = await hostRunning(() => 'ran', { locals }).post({ messages: [user('go')] });
  expect([response.status, (await response.json()).code]).toEqual([400, 'ERR_NO_PLAN']);
});
