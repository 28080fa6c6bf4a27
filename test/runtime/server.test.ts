import { once } from 'node:events';
import { HttpAgent } from '@ag-ui/client';
import { AGUI_MEDIA_TYPE } from '@ag-ui/proto';
import { agUi, defineAgent, jwksIdentity, sequence, verifiedThreads } from 'agui-local';
import { Hono } from 'hono';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, test } from 'vitest';
import { codeAgent, hostRunning } from '../support/agents.js';
import { eventsOf } from '../support/events.js';
import { approval, jsonRequest, testHost, user } from '../support/host.js';
import { listen } from '../support/loopback.js';
import { gate, modelOfSteps, says } from '../support/models.js';
import { shop } from '../support/shop.js';

const mount = async (host) => `${await listen(new Hono().post('/agent', (c) => host.handler(c.req.raw)).fetch)}/agent`;
const turn = () => ({ threadId: 't-1', runId: crypto.randomUUID(), messages: [user('go')] });

describe('mounted in Hono', () => {
  async function converse(accept) {
    const noting = codeAgent('noting', (run) => {
      for (const n of [1, null]) {
        run.setState({ n });
        run.activity('note', { n });
      }
      run.custom('note', null);
      return 'refund';
    });
    const thinking = defineAgent({
      name: 'thinking',
      model: modelOfSteps([{ type: 'reasoning-delta', id: 'r', delta: 'Hm.' }, ...says('So.')]),
    });
    const agent = sequence({ name: 'top', agents: [thinking, noting, shop().agent] });
    let ids = 0;
    const url = await mount(testHost({ agent, adapter: agUi({ reasoning: true }), newId: () => `id${ids++}` }));
    const types = new Set();
    const events = [];
    const client = new HttpAgent({
      url,
      threadId: 't-1',
      initialMessages: [user('go', 'u')],
      async fetch(to, init) {
        const response = await fetch(to, { ...init, headers: { 'content-type': 'application/json', accept } });
        types.add(response.headers.get('content-type'));
        return response;
      },
    });
    client.subscribe({ onEvent: ({ event }) => void events.push(event) });
    await client.runAgent({ runId: 'r-1' });
    await client.runAgent({ runId: 'r-2', resume: [approval(client.pendingInterrupts[0])] });
    return { types: [...types], events, last: client.messages.at(-1).content };
  }

  test('the official client hears the same events over SSE and protobuf', async () => {
    const [sse, protobuf] = [await converse('*/*'), await converse(AGUI_MEDIA_TYPE)];
    expect([sse.types, protobuf.types, sse.last]).toEqual([['text/event-stream'], [AGUI_MEDIA_TYPE], 'Refunded 100.']);
    expect(protobuf.events).toEqual(sse.events);
  });

  test('closing the connection cancels the run', async () => {
    const { opened, open } = gate();
    const host = hostRunning((run) => once(run.signal, 'abort').then(open));
    const response = await fetch(jsonRequest(turn(), { url: await mount(host) }));
    for await (const _started of eventsOf(response)) break;
    await opened;
    expect((await host.load()).outcome).toBe('cancelled');
  });

  test('the door refuses another origin and a large body', async () => {
    const url = await mount(hostRunning(() => 'ran', { maxBodyBytes: 1000 }));
    const foreign = await fetch(jsonRequest(turn(), { url, headers: { origin: 'https://elsewhere.test' } }));
    const large = await fetch(jsonRequest({ ...turn(), state: 'x'.repeat(2000) }, { url }));
    expect([foreign.status, large.status]).toEqual([403, 413]);
  });
});

describe('jwksIdentity', async () => {
  const [ours, theirs] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
  const keys = [{ ...(await exportJWK(ours.publicKey)), kid: 'k1' }];
  const CLAIMS = { iss: 'idp', aud: 'app', sub: 'user-1', exp: 4_000_000_000 };
  const sign = (claims, key = ours.privateKey, header = {}) =>
    new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg: 'ES256', kid: 'k1', ...header }).sign(key);

  async function callWith(token, serveKeys = () => Response.json({ keys })) {
    const verify = jwksIdentity({ jwksUrl: await listen(serveKeys), issuer: 'idp', audience: 'app' });
    const host = hostRunning((run) => run.thread.principal, { threads: verifiedThreads({ verify }) });
    return { host, response: await host.post(turn(), { headers: { authorization: `Bearer ${await token}` } }) };
  }

  test("a valid token's subject is the principal", async () => {
    expect(await (await callWith(sign())).response.text()).toContain('"result":"user-1"');
  });

  test.each([
    ['has expired', () => sign({ exp: 1 })],
    ['never expires', () => sign({ exp: undefined })],
    ['has no subject', () => sign({ sub: undefined })],
    ['is for another audience', () => sign({ aud: 'other' })],
    ['is from another issuer', () => sign({ iss: 'other' })],
    ['is signed by another key', () => sign({}, theirs.privateKey)],
    ['names an unknown key', () => sign({}, theirs.privateKey, { kid: 'k2' })],
    ['is signed with a shared secret', () => sign({}, new Uint8Array(32), { alg: 'HS256' })],
    ['is not signed', () => new UnsecuredJWT(CLAIMS).encode()],
    ['is no JWT', () => 'nonsense'],
  ])('a token that %s gets 401', async (_, token) => {
    const { response } = await callWith(token());
    expect([response.status, response.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  });

  test.each([
    ['iss', 'idp/'],
    ['aud', 'other'],
    ['exp', 1],
    ['sub', undefined],
  ])('the refusal names the claim at fault: %s', async (claim, value) => {
    const { response } = await callWith(sign({ [claim]: value }));
    expect((await response.json()).error).toContain(`"${claim}"`);
  });

  test("keys that cannot be fetched are the host's fault, not the caller's", async () => {
    const { host, response } = await callWith(sign(), () => new Response('down', { status: 503 }));
    expect([response.status, host.errors.length]).toEqual([500, 1]);
  });
});
