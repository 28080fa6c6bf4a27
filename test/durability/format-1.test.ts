// The sample holds one append a line, as the first release wrote them. Never write it again: add one for a new format.
import 'fake-indexeddb/auto';
import { readFileSync } from 'node:fs';
import { indexedDbSessions, sqliteSessions } from 'agui-local/storage';
import { openDB } from 'idb';
import { describe, expect, test } from 'vitest';
import { sampleAgent } from '../fixtures/format-1-agent.js';
import BetterSqlite from '../sqlite/index.js';
import { approval, testHost } from '../support/host.js';

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), 'utf8');

let count = 0;
const chunks = fixture('format-1.jsonl')
  .trim()
  .split('\n')
  .map((json) => {
    const start = count;
    count += JSON.parse(json).length;
    return { start, json };
  });
const key = ['', '', 't-1'];
const head = { threadId: 't-1', creation: '1-1', count, title: 'Hello.', createdAt: 1, updatedAt: 2 };

// Each store is filled without our code, so that its layout is held to the format too.
const STORES = {
  async IndexedDB() {
    const name = crypto.randomUUID();
    const database = await openDB(name, 1, {
      upgrade(fresh) {
        for (const store of ['heads', 'chunks', 'notes']) fresh.createObjectStore(store);
      },
    });
    await database.put('heads', head, key);
    for (const { start, json } of chunks) await database.put('chunks', json, [...key, start]);
    database.close();
    return indexedDbSessions({ name });
  },

  async SQLite() {
    const database = new BetterSqlite(':memory:').exec(fixture('format-1.sql'));
    const text = JSON.stringify(key);
    database.prepare("INSERT INTO agui_heads VALUES (?, '', '', ?, ?, ?, ?, ?, ?)").run(text, ...Object.values(head));
    for (const { start, json } of chunks)
      database.prepare('INSERT INTO agui_chunks VALUES (?, ?, ?)').run(text, start, json);
    return sqliteSessions(database);
  },
};

describe.each(Object.keys(STORES))('a thread of format 1 in %s', (store) => {
  test('opens whole', async () => {
    const { agent, ran } = sampleAgent();
    const host = testHost({ agent, sessions: await STORES[store]() });
    const loaded = await host.load();

    const gist = ({ role, content, toolCalls = [] }) => [
      role,
      content ?? '',
      ...toolCalls.map((call) => call.function.name),
    ];
    expect(loaded.messages.map(gist)).toMatchObject([
      ['user', [{ text: 'Hello.' }, { source: { value: 'AAAA' } }]],
      ['assistant', 'Heard: Hello.'],
      ['user', 'Order.'],
      ['assistant', '', 'greet'],
      ['tool', '"greeted"'],
      ['assistant', 'Checking.', 'stock', 'missing'],
      ['tool', expect.stringContaining('unknown-tool')],
      ['activity', { done: 3 }],
      ['tool', '{"count":3,"pin":"[REDACTED]"}'],
      ['assistant', '', 'pay', 'advise', 'print'],
      ['tool', '"Go ahead."'],
      ['tool', '9'],
      ['tool', '"printed"'],
      ['assistant', '', 'pay'],
      ['user', 'Thanks.'],
    ]);
    expect(loaded.ofType('STATE_SNAPSHOT')).toMatchObject([{ snapshot: { orders: 1, shelf: 'B' } }]);
    expect(loaded.interrupts).toMatchObject([{ id: 'int_44', toolCallId: 'call_43' }]);
    expect((await (await host.operation('list')).json()).threads).toMatchObject([{ threadId: 't-1', title: 'Hello.' }]);
    expect(ran).toEqual([]);
  });

  test('resumes, runs only the approved call, and then answers its queued message', async () => {
    const { agent, ran } = sampleAgent();
    const host = testHost({ agent, sessions: await STORES[store]() });
    const resumed = await host.resume(approval({ id: 'int_44' }));

    expect(ran).toEqual([['pay', { amount: 20 }]]);
    expect(resumed.ofType('TEXT_MESSAGE_CONTENT').map(({ delta }) => delta)).toEqual([
      'All paid.',
      '["counted","All paid."] for Acme, from shelf B.',
      'Heard: Thanks.',
    ]);
    expect(host.errors).toEqual([]);
  });
});
