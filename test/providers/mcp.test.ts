import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { mcpTools } from 'agui-local/ai-sdk';
import * as mcp1 from 'mcp-v3';
import * as stdio1 from 'mcp-v3/mcp-stdio';
import * as mcp2 from 'mcp-v4';
import * as stdio2 from 'mcp-v4/mcp-stdio';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { toolOf } from '../support/agents.js';
import { chatWith, modelThat, partsIn } from '../support/chat.js';
import { calls, gate } from '../support/models.js';
import { referenceServer, serveEverything } from './support/mcp-servers.js';

const YES = { approved: true };

/** A model that makes the call which the person spells out, as `["name", { … }]`. */
const obedient = () =>
  modelThat((prompt) => {
    const { role, content } = prompt.at(-1);
    return role === 'user' && content[0].text.startsWith('[') ? calls(...JSON.parse(content[0].text)) : 'Done.';
  });

function sourceOf(connect, options?) {
  const source = Object.assign(
    mcpTools(() => {
      source.connections++;
      return connect();
    }, options),
    { connections: 0 },
  );
  onTestFinished(source.close);
  return source;
}

function chatOver(...tools) {
  const model = obedient();
  const chat = chatWith({ model, tools });
  return {
    ...chat,
    call: (name, args = {}) => chat.say(JSON.stringify([name, args])),
    offered: () => model.requests.at(-1).tools?.map(({ name }) => name),
    result: () => partsIn(model.lastPrompt(), 'tool-result').at(-1).output,
    card: () => chat.lastEnding().interrupts[0],
  };
}

describe.each([
  ['1', mcp1, stdio1],
  ['2', mcp2, stdio2],
])('@ai-sdk/mcp %s', (_version, { createMCPClient }, { Experimental_StdioMCPTransport: Stdio }) => {
  const overStdio = (name, argument) => () =>
    createMCPClient({
      transport: new Stdio({ command: process.execPath, args: [referenceServer(name), argument], stderr: 'ignore' }),
    });

  test('the file server on stdio writes only what is approved, once, after a restart', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'agui-local-mcp-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const files = () => sourceOf(overStdio('filesystem', folder));
    const [first, second] = [files(), files()];
    const chat = chatOver(first);
    expect(first.connections).toBe(0);

    // The server says that this one only reads.
    expect(await chat.call('list_directory', { path: folder })).toBe('paused');
    expect(await chat.answer({ approved: false })).toBe('Done.');
    expect(await chat.call('write_file', { path: join(folder, 'note.txt'), content: 'Hello' })).toBe('paused');
    expect(readdirSync(folder)).toEqual([]);
    await first.close();
    chat.restart({ tools: [second] });
    expect(await chat.answer(YES)).toBe('Done.');
    expect(readFileSync(join(folder, 'note.txt'), 'utf8')).toBe('Hello');

    await chat.call('read_text_file', { path: join(folder, 'missing.txt') });
    await chat.answer(YES);
    expect(chat.result().value.error).toEqual({ kind: 'rejected', message: expect.stringContaining('ENOENT') });
    expect(await chat.call('write_file', { path: 7 })).toBe('Done.');
    expect(chat.result().value.error.kind).toBe('invalid-arguments');
    expect([first.connections, second.connections, chat.errors]).toEqual([1, 1, []]);
  });

  test('the server with everything gives pictures and resources, and a stop aborts its call', async () => {
    const source = sourceOf(overStdio('everything', 'stdio'), {
      needsApproval: ({ annotations }) => !annotations.readOnlyHint,
    });
    const chat = chatOver(source);
    expect(await chat.call('get-tiny-image')).toBe('Done.');
    expect(chat.result().value[1]).toMatchObject({
      type: 'image-data',
      mediaType: 'image/png',
      data: expect.stringMatching(/^iVBOR/),
    });
    await chat.call('get-resource-links', { count: 1 });
    expect(chat.result().value).toContain('"uri"');

    const stop = new AbortController();
    const message = JSON.stringify(['trigger-long-running-operation', { duration: 600, steps: 1 }]);
    const running = chat.run({ message, signal: stop.signal });
    await vi.waitFor(async () => expect(await chat.countOf('started')).toBe(3), { timeout: 10_000 });
    stop.abort();
    expect((await running).kind).toBe('cancelled');
    expect(chat.ofType('result').at(-1).outcome.error.kind).toBe('outcome-unknown');
    await chat.call('echo', { message: 'Still here' });
    expect(chat.result().value).toContain('Still here');
    expect(source.connections).toBe(1);
  });

  test('over HTTP, an approval outlasts a server that is down, and chat goes on without it', async () => {
    const { url, port, kill } = await serveEverything();
    const chat = chatOver(sourceOf(() => createMCPClient({ transport: { type: 'http', url } })));
    await chat.call('get-sum', { a: 1, b: 2 });
    await kill();
    expect(await chat.answer(YES)).toBe('paused');
    expect(chat.card().error).toContain('could not be reached. Nothing was run.');
    const again = await serveEverything(port);
    expect(await chat.answer(YES)).toBe('Done.');
    expect(chat.result().value).toContain('is 3');
    expect(await chat.countOf('started')).toBe(1);

    await again.kill();
    expect(await chat.say('Hello')).toBe('Done.');
    expect({ offered: chat.offered(), notices: chat.notices() }).toEqual({ notices: ['tools-left-out'] });
  });
});

/** A server of the official SDK that gives one tool a page, and answers a call with `answer(name, server)`. */
function serverOf(
  serverName,
  tools,
  answer = (name) => ({ content: [{ type: 'text', text: `${serverName} ${name}` }] }),
) {
  const connect = async () => {
    if (connect.isDown) throw new Error('Refused');
    const server = new Server({ name: serverName, version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params: { cursor = 0 } = {} }) => ({
      tools: [{ inputSchema: { type: 'object' }, ...tools[cursor] }],
      nextCursor: tools[Number(cursor) + 1] && String(Number(cursor) + 1),
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => answer(params.name, server));
    const [transport, far] = InMemoryTransport.createLinkedPair();
    await server.connect(far);
    return mcp1.createMCPClient({ transport });
  };
  return connect;
}

const named = (...names) => names.map((name) => ({ name }));
const UNGATED = { needsApproval: false };

test('awkward and clashing names become names that providers take, and each reaches its own tool', async () => {
  const long = 'x'.repeat(70);
  const awkward = ['files.read', 'files/read', '3d view', `${long}a`, `${long}b`, '__proto__', 'look'];
  const chat = chatOver(
    toolOf('look', () => 'own'),
    sourceOf(serverOf('A', named(...awkward)), UNGATED),
    sourceOf(serverOf('B', named('look')), UNGATED),
  );
  await chat.say('Hello');
  const results = [];
  for (const name of chat.offered()) {
    expect(name).toMatch(/^[a-z_][\w-]{0,63}$/i);
    await chat.call(name);
    results.push(chat.result().value);
  }
  expect(results).toEqual(['own', ...awkward.map((name) => `A ${name}`), 'B look']);
});

test("an approval never runs another server's tool of the same name", async () => {
  const [a, b] = [serverOf('A', named('send')), serverOf('B', named('send'))];
  a.isDown = true;
  const chat = chatOver(sourceOf(a), sourceOf(b));
  await chat.call('send');
  a.isDown = false;
  await chat.answer(YES);
  expect(chat.result().value).toBe('B send');
});

test('a denial needs no server', async () => {
  const server = serverOf('A', named('send'));
  const source = sourceOf(server);
  const chat = chatOver(source);
  await chat.call('send');
  await source.close();
  server.isDown = true;
  await chat.answer({ approved: false });
  expect(chat.result().value.error.kind).toBe('approval-denied');
});

test.each([
  ['throws', () => Promise.reject(new Error('No such order')), 'rejected'],
  ['goes away', (_name, server) => server.close(), 'outcome-unknown'],
  ['takes too long', () => new Promise(() => {}), 'outcome-unknown'],
])('a call whose server %s says what is known', async (kind, answer, outcome) => {
  const timeoutMs = kind === 'takes too long' ? 20 : undefined;
  const chat = chatOver(sourceOf(serverOf('A', named('send'), answer), { ...UNGATED, timeoutMs }));
  expect(await chat.call('send')).toBe('Done.');
  expect(chat.result().value.error.kind).toBe(outcome);
});

test('a server that never answers holds up no turn, and is not started again', async () => {
  const connect = vi.fn(() => new Promise(() => {}));
  const chat = chatOver(mcpTools(connect, { connectTimeoutMs: 10 }));
  expect([await chat.say('One'), await chat.say('Two')]).toEqual(['Done.', 'Done.']);
  expect(chat.notices()).toEqual(['tools-left-out', 'tools-left-out']);
  expect(chat.errors[0].error.message).toContain('did not answer within 10 ms');
  expect(connect).toHaveBeenCalledOnce();
});

test('closing does not wait for ever for a server that never answers', async () => {
  const source = mcpTools(() => new Promise(() => {}), { connectTimeoutMs: 10 });
  await chatOver(source).say('One');
  await expect(source.close()).resolves.toBeUndefined();
});

test.each(['ends', 'is stopped', 'is closed'])(
  "a listing that fails leaves the connection to another thread's call, until that %s",
  async (ending) => {
    const [arrived, answered, closed] = [gate(), gate(), gate()];
    const connect = serverOf('A', named('send'), (_name, server) => {
      server.onclose = closed.open;
      server.setRequestHandler(ListToolsRequestSchema, () => Promise.reject(new Error('Busy')));
      arrived.open();
      return answered.opened;
    });
    const source = sourceOf(connect, UNGATED);
    const [calling, stop] = [chatOver(source), new AbortController()];
    const running = calling.run({ message: '["send", {}]', signal: stop.signal });
    await arrived.opened;
    expect([await chatOver(source).say('Hello'), source.connections]).toEqual(['Done.', 2]);

    if (ending === 'ends') answered.open({ content: [{ type: 'text', text: 'Sent' }] });
    else if (ending === 'is stopped') stop.abort();
    else await source.close();
    await Promise.all([running, closed.opened]);
    expect(calling.ofType('result')[0].outcome.ok).toBe(ending === 'ends');
  },
);

test('a tool whose schema cannot be used is left out alone', async () => {
  const tools = [{ name: 'bad', inputSchema: { type: 'object', allOf: [{ type: 'string' }] } }, { name: 'good' }];
  const chat = chatOver(sourceOf(serverOf('A', tools)));
  await chat.say('Hello');
  expect([chat.offered(), chat.notices()]).toEqual([['good'], ['tools-left-out']]);
  expect(chat.errors[0].error.message).toBe('The MCP tool "bad" was left out.');
});

test('a needsApproval that returns nothing still asks', async () => {
  const chat = chatOver(sourceOf(serverOf('A', named('send')), { needsApproval() {} }));
  expect(await chat.call('send')).toBe('paused');
});

test("a silent answer's call runs, and a replay does not connect for it", async () => {
  const tools = () => [sourceOf(serverOf('A', named('look')), UNGATED)];
  let offered = tools();
  const model = modelThat(() => calls('look', {}));
  const chat = chatWith({
    async run(run) {
      const { toolCalls } = await run.model({ model, tools: offered, silent: true });
      const { value } = await run.call(toolCalls[0]);
      await run.ask({ message: 'Go on?' });
      return value.content[0].text;
    },
  });
  await chat.say('Go');
  offered = tools();
  expect(await chat.answer('yes')).toBe('A look');
  expect(offered[0].connections).toBe(0);
});
