import { agUi, verifiedThreads } from 'agui-local';
import { expect, test } from 'vitest';
import { hostRunning } from '../support/agents.js';
import { readRun } from '../support/events.js';
import { AGENT_URL, approval, jsonRequest, toolReply, user } from '../support/host.js';
import { gate } from '../support/models.js';

const VALUE = 'planted-value';
const fail = (value) => Promise.reject(new Error(`bad ${JSON.stringify(value)}`));
const nested = (levels) => (levels === 0 ? VALUE : { inner: nested(levels - 1) });
const strict = { adapter: agUi({ unlisted: 'refuse' }) };
const validating = { adapter: agUi({ accept: { state: fail, context: fail } }) };
const context = [{ description: VALUE, value: VALUE }];
const system = { id: 's', role: 'system', content: VALUE };
const from = (origin, site) => ({ init: { headers: { origin, 'sec-fetch-site': site } } });
const signedIn = { threads: { bind: () => ({ principal: 'p' }) } };
const INVALID = [422, 'ERR_INVALID_RUN_INPUT'];

test.each([
  [421, 'ERR_HOST_NOT_ALLOWED', 'Host', { init: { headers: { host: `${VALUE}.test` } } }],
  [421, 'ERR_HOST_NOT_ALLOWED', 'allowedHosts', { options: { allowedHosts: ['app.test'] } }],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'Origin', { init: { headers: { origin: `https://${VALUE}.test` } } }],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'allowedOrigins', { init: { headers: { origin: 'null' } } }],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'Origin', from('http://localhost:5173', 'same-site')],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'Origin', from(`https://${VALUE}.test`, 'same-origin')],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'Origin', { ...from('null', 'same-origin'), options: signedIn }],
  [403, 'ERR_ORIGIN_NOT_ALLOWED', 'Origin', { ...from(`https://${VALUE}.test`, 'cross-site'), options: signedIn }],
  [405, 'ERR_METHOD_NOT_ALLOWED', 'method', { init: { method: 'PUT' } }],
  [415, 'ERR_UNSUPPORTED_MEDIA_TYPE', 'Content-Type', { init: { headers: { 'content-type': `text/${VALUE}` } } }],
  [401, 'ERR_UNAUTHENTICATED', 'Authorization', { options: { threads: verifiedThreads({ verify: fail }) } }],
  [
    401,
    'ERR_UNAUTHENTICATED',
    'token',
    {
      options: { threads: verifiedThreads({ verify: fail }) },
      init: { headers: { authorization: `Bearer ${VALUE}` } },
    },
  ],
  [
    409,
    'ERR_NO_PENDING_ASK',
    'sessions',
    { options: { threads: undefined, sessions: undefined }, input: { resume: [approval({ id: VALUE })] } },
  ],
  [413, 'ERR_BODY_TOO_LARGE', 'maxBodyBytes', { options: { maxBodyBytes: 50 } }],
  [413, 'ERR_BODY_TOO_LARGE', '8388608', { input: { state: 'x'.repeat(8 * 1024 * 1024) } }],
  [...INVALID, 'JSON', { init: { body: `{"${VALUE}` } }],
  [...INVALID, 'RunAgentInput', { init: { body: `["${VALUE}"]` } }],
  [...INVALID, 'threadId', { input: { threadId: `${VALUE}\ud800` } }],
  [...INVALID, 'threadId', { input: { threadId: '' } }],
  [...INVALID, 'runId', { input: { runId: VALUE.padEnd(257, 'x') } }],
  [...INVALID, 'messages', { input: { messages: VALUE } }],
  [...INVALID, 'messages.0.role', { input: { messages: [{ id: 'm', role: VALUE }] } }],
  [...INVALID, 'messages', { input: { messages: Array(20_001).fill(user(VALUE)) } }],
  [...INVALID, 'resume', { input: { resume: Array(65).fill(approval({ id: VALUE })) } }],
  [...INVALID, 'resume.0.status', { input: { resume: [{ interruptId: 'i', status: VALUE }] } }],
  [...INVALID, '64 levels', { input: { state: nested(64) } }],
  [...INVALID, 'protocolVersion', { input: { protocolVersion: `2.0-${VALUE}` } }],
  [422, 'ERR_NO_USER_TURN', 'messages', { input: { messages: [{ id: 'a', role: 'assistant', content: VALUE }] } }],
  [400, 'ERR_VERSION_MISMATCH', 'Reload', { input: { agUiLocal: { version: VALUE } } }],
  [400, 'ERR_STATE_REFUSED', 'state', { options: validating, input: { state: { VALUE } } }],
  [400, 'ERR_CONTEXT_REFUSED', 'context', { options: validating, input: { context } }],
  [400, 'ERR_TOOL_NOT_ALLOWED', 'tools', { options: strict, input: { tools: [{ name: VALUE, description: VALUE }] } }],
  [400, 'ERR_STATE_NOT_CARRIED', 'state', { options: strict, input: { state: { VALUE } } }],
  [400, 'ERR_CONTEXT_NOT_CARRIED', 'context', { options: strict, input: { context } }],
  [400, 'ERR_INSTRUCTIONS_NOT_CARRIED', 'System', { options: strict, input: { messages: [system, user('hi')] } }],
  [400, 'ERR_UNKNOWN_TOOL_CALL', 'tool message', { options: strict, input: { messages: [toolReply(VALUE, VALUE)] } }],
  [500, 'ERR_INTERNAL', 'The host failed.', { options: { agent: () => fail(VALUE) } }],
  [500, 'ERR_INTERNAL', 'The host failed.', { options: { threads: { bind: () => fail(VALUE) } } }],
  [500, 'ERR_INTERNAL', 'The host failed.', { options: { threads: { bind: () => undefined } } }],
])('%i %s says "%s", echoes nothing and stores nothing', async (status, code, words, { options, input, init }) => {
  const host = hostRunning(() => 'ran', options);
  const response = await host.post({ messages: [user(VALUE)], ...input }, init);
  const body = await response.json();
  expect([response.status, body]).toEqual([status, { code, error: expect.stringContaining(words) }]);
  expect(body.error).not.toContain(VALUE);
  expect((await host.sessions?.list({ namespace: '', principal: '' })) ?? []).toEqual([]);
  expect(host.errors).toHaveLength(status === 500 ? 1 : 0);
});

test('a navigation is refused', async () => {
  // Only a browser can make a request of this mode.
  const request = Object.defineProperty(jsonRequest({}), 'mode', { value: 'navigate' });
  expect((await hostRunning(() => 'ran').handler(request)).status).toBe(403);
});

test('the handler refuses before the body is read, and the ceiling stops an endless one', async () => {
  let reads = 0;
  const endless = (type) => ({
    method: 'POST',
    headers: { 'content-type': type },
    duplex: 'half',
    body: new ReadableStream({ pull: (to) => to.enqueue(new Uint8Array(++reads && 100)) }, { highWaterMark: 0 }),
  });
  const host = hostRunning(() => 'ran', { maxBodyBytes: 250 });
  expect([(await host.fetch(AGENT_URL, endless('text/plain'))).status, reads]).toEqual([415, 0]);
  expect([(await host.fetch(AGENT_URL, endless('application/json'))).status, reads]).toEqual([413, 3]);
});

test.each([
  ['a loopback name with a port', {}, { host: '[::1]:5173', origin: 'http://[::1]:5173' }],
  ['a listed host', { allowedHosts: ['App.test'] }, { host: 'app.test:8443' }],
  ['a listed origin', { allowedOrigins: ['https://app.test'] }, { origin: 'https://app.test' }],
  ['any host, once callers are proven', signedIn, { host: 'app.test' }],
  ["a proxy's own page", signedIn, { host: 'api:3000', origin: 'https://app.test', 'sec-fetch-site': 'same-origin' }],
  ['JSON with a charset', {}, { 'content-type': 'Application/JSON; charset=utf-8' }],
  ['any content type, if told to', { requireJsonContentType: false }, { 'content-type': 'text/plain' }],
])('the handler admits %s', async (_, options, headers) => {
  const run = await hostRunning(() => 'ran', options).run({ messages: [user('hi')] }, { headers });
  expect(run.finished.result).toBe('ran');
});

test('a second turn gets 409, while another caller learns nothing of the thread or its run', async () => {
  const { opened, open } = gate();
  const threads = verifiedThreads({ verify: (userId) => ({ userId }) });
  const host = hostRunning(async (run) => (run.input === 'slow' ? opened : run.messages().length), { threads });
  const as = (name) => ({ headers: { authorization: `Bearer ${name}` } });
  const running = await host.post({ messages: [user('slow')] }, as('owner'));

  for (const op of ['stop', 'export', 'delete', 'rename', 'claim', 'withdraw']) {
    const response = await host.ownOperation(op, { title: 'x', callId: 'c', messageId: 'm' }, as('other'));
    expect([response.status, (await response.json()).code]).toEqual([404, 'ERR_THREAD_NOT_FOUND']);
  }
  expect((await host.load({}, as('other'))).messages).toEqual([]);
  expect((await host.run({ messages: [user('mine')] }, as('other'))).finished.result).toBe(1);

  const second = await host.post({ messages: [user(VALUE)] }, as('owner'));
  expect([second.status, (await second.json()).code]).toEqual([409, 'ERR_CONCURRENT_RUN']);
  open('done');
  expect((await readRun(running)).finished.result).toBe('done');
  expect((await host.load({}, as('owner'))).messages).toHaveLength(1);
});
