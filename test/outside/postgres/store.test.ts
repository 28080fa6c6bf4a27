import { postgresSessions } from 'agui-local/storage';
import { storeContract } from 'agui-local/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import pg from './driver.js';
import { startProxy } from './proxy.js';
import { eventually, lacksPooler, lacksPostgres, listenersOn, poolOn, ROUTES, storeOn, useServers } from './support.js';

const KEY = { namespace: 'app', principal: 'p', threadId: 't-1' };
const change = (fields?) => ({ id: crypto.randomUUID(), status: 'idle', records: ['a'], time: 1, ...fields });
const servers = useServers();

for (const [route, isSkipped] of ROUTES) {
  describe.skipIf(isSkipped)(`the store contract, ${route}`, () => {
    let config;
    async function connect() {
      if (config) await poolOn(config).query('DELETE FROM agui_threads; DELETE FROM agui_leases');
      config ??= await servers.database(route);
      return [storeOn(config), storeOn(config)];
    }
    for (const { name, run } of storeContract(connect)) test(name, async () => expect(await run()).toBe('passed'));
  });

  test.skipIf(isSkipped).each(['read committed', 'serializable'])(
    `hosts that start together ${route} make the tables once, with %s as the default`,
    async (level) => {
      const config = await servers.database(route);
      await poolOn({ ...config, host: servers.postgres.folder }).query(
        `ALTER DATABASE ${config.database} SET default_transaction_isolation = '${level}'`,
      );
      const versions = await Promise.all(Array.from({ length: 8 }, () => storeOn(config).append(KEY, change())));
      expect(versions.filter(Boolean)).toHaveLength(1);
      expect((await poolOn(config).query('TABLE agui_schema')).rows).toEqual([{ version: 1, oldest_version: 1 }]);
    },
  );
}

describe.skipIf(lacksPostgres)('postgresSessions', () => {
  test('hosts upgrade older tables together, work on newer ones, and refuse those that they would damage', async () => {
    const config = await servers.database();
    const admin = poolOn(config);
    await admin.query('CREATE TABLE agui_schema AS SELECT 0 AS version, 1 AS oldest_version');
    await Promise.all([0, 1, 2, 3].map(() => storeOn(config).list(KEY)));
    await admin.query('UPDATE agui_schema SET version = version + 1');
    expect(await storeOn(config).append(KEY, change())).toMatchObject({ count: 1 });
    await admin.query('UPDATE agui_schema SET oldest_version = version');
    await expect(storeOn(config).delete(KEY)).rejects.toMatchObject({ code: 'ERR_FORMAT_TOO_NEW' });
    expect((await admin.query('TABLE agui_threads')).rowCount).toBe(1);
  });

  test.each([
    ['emptied', 'TRUNCATE'],
    ['dropped', 'DROP TABLE'],
  ])('a new store works after a tool that knows no functions has %s every table', async (_, command) => {
    const config = await servers.database();
    const admin = poolOn(config);
    await storeOn(config).append(KEY, change());
    const { rows } = await admin.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    await admin.query(`${command} ${rows.map(({ tablename }) => tablename).join()} CASCADE`);
    const store = storeOn(config);
    expect(await store.append(KEY, change())).toMatchObject({ count: 1 });
    await (await store.lock(KEY, 0))();
  });

  test('a role that may create nothing is told so, and works once the tables are there', async () => {
    const config = await servers.database();
    const admin = poolOn(config);
    await admin.query('CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC');
    const store = storeOn({ ...config, user: 'app' });
    await expect(store.list(KEY)).rejects.toThrow('permission denied for schema public');
    await storeOn(config).list(KEY);
    await admin.query('GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app');
    await (await store.lock(KEY, 0))();
    expect(await store.append(KEY, change())).toMatchObject({ count: 1 });
  });

  test('each schema has tables of its own', async () => {
    const config = await servers.database();
    await poolOn(config).query('CREATE SCHEMA other');
    await storeOn(config).append(KEY, change());
    const other = storeOn({ ...config, options: '-c search_path=other' });
    expect(await other.append(KEY, change())).toMatchObject({ count: 1 });
  });

  test('a database that cannot hold every character is refused before anything is stored', async () => {
    const config = await servers.postgres.createDatabase("ENCODING 'LATIN1' TEMPLATE template0");
    await expect(storeOn(config).append(KEY, change())).rejects.toThrow("ENCODING 'UTF8'");
  });

  test('what is no pool, or no time, is refused at once', () => {
    for (const wrong of [undefined, 'postgres://', new pg.Client()]) {
      expect(() => postgresSessions(wrong)).toThrow('takes a Pool');
    }
    expect(() => storeOn({}, { leaseMs: Number.NaN })).toThrow('leaseMs must be');
  });

  test.each([
    ['NUL', 'a\0b'],
    ['half a surrogate pair', '\ud83d'],
    ['SQL and array syntax', `'); --\\u0000 {"a",NULL} $1 %_`],
    ['NULL', 'NULL'],
  ])('%s is kept in every field', async (_, text) => {
    const store = storeOn(await servers.database());
    // Longer than an index entry or a notification, even compressed.
    const long = Array.from({ length: 500 }, () => crypto.randomUUID()).join('');
    const key = { namespace: text, principal: text + long, threadId: text };
    const files = [{ id: text, bytes: Uint8Array.of(0) }];
    const version = await store.append(key, change({ id: text, records: [{ [text]: text }], title: text, files }));
    expect(await store.list(key)).toMatchObject([{ threadId: text, title: text }]);
    await store.rename(key, text + text);
    expect(await store.summary(key)).toMatchObject({ title: text + text });
    await store.addNote(key, text, text);
    expect(await store.listNotes(text, text)).toEqual([{ key, name: text, value: text }]);
    expect([...(await store.readFile(key, text))]).toEqual([0]);
    const locked = await store.lockAndRead(key, 0, () => {}, { creation: text, count: 1 });
    expect(locked.stored).toEqual({ version, from: 0, records: [{ [text]: text }] });
    expect(await locked.release()).toEqual([text]);
  });

  test('an append takes as many bytes of files as a request may have by default', async () => {
    const store = storeOn(await servers.database(), { retryMs: 0 });
    const size = 16 * 2 ** 20;
    const files = Array.from({ length: 16 }, (_, n) => ({ id: `f-${n}`, bytes: new Uint8Array(size).fill(n) }));
    await store.append(KEY, change({ files }));
    expect(await store.storedBytes(KEY)).toBe(16 * size + '["a"]'.length);
    expect(Buffer.compare(await store.readFile(KEY, 'f-15'), files[15].bytes)).toBe(0);
  });

  test('a damaged thread is named, leaves its lock free, and can be deleted', async () => {
    const config = await servers.database();
    const store = storeOn(config);
    await store.append(KEY, change());
    await poolOn(config).query('DELETE FROM agui_chunks');
    await expect(store.lockAndRead(KEY, 0, () => {})).rejects.toMatchObject({ code: 'ERR_THREAD_DAMAGED' });
    expect([await store.isLocked(KEY), await store.delete(KEY)]).toEqual([false, true]);
  });

  test('a durable append is synced to the disk whatever the setting, and a lease leaves the setting as it was', async () => {
    const pool = poolOn({ ...(await servers.database()), max: 1 });
    const store = postgresSessions(pool);
    await (await store.lock(KEY, 0))();
    await pool.query("ALTER TABLE agui_chunks ADD level text DEFAULT current_setting('synchronous_commit')");
    let expected = await store.append(KEY, change());
    await pool.query('SET synchronous_commit = off');
    for (const durable of [true, false]) expected = await store.append(KEY, change({ expected, durable }));
    const { rows } = await pool.query('SELECT level FROM agui_chunks ORDER BY start');
    expect(rows.map(({ level }) => level)).toEqual(['on', 'on', 'off']);
  });

  test('an append does not notify in the transaction that waits for the disk, which would make all of them queue', async () => {
    const pool = poolOn(await servers.database());
    const store = postgresSessions(pool);
    await store.list(KEY);
    await pool.query(`
      CREATE TABLE notifiers (id xid8);
      CREATE FUNCTION public.pg_notify(text, text) RETURNS void LANGUAGE sql
      AS 'INSERT INTO notifiers VALUES (pg_current_xact_id())';
      SET search_path = public, pg_catalog`);
    await store.append(KEY, change());
    const { rows } = await pool.query('SELECT c.xmin::text = n.id::text AS same FROM agui_chunks c, notifiers n');
    expect(rows).toEqual([{ same: false }]);
  });

  test('a lock, an append and a note whose replies are lost each succeed once', async () => {
    const proxy = await startProxy(await servers.database());
    const store = storeOn(proxy.config);
    await store.list(KEY);
    const losing = async (text, work) => (await Promise.all([proxy.loseReplyTo(text), work()]))[1];
    const release = await losing('FROM agui_lock', () => store.lock(KEY, 0));
    expect(await losing('CALL agui_append', () => store.append(KEY, change()))).toMatchObject({ count: 1 });
    expect(await losing('INTO agui_notes', () => store.addNote(KEY, 'n', 1))).toBe(true);
    await release();
  });

  test('a lock that could not be released comes free once the database is back, though its host lives', async () => {
    const config = await servers.database();
    const proxy = await startProxy(config);
    const [store, other] = [storeOn(proxy.config, { leaseMs: 600_000 }), storeOn(config)];
    const release = await store.lock(KEY, 0);
    proxy.cut();
    await expect(release()).rejects.toMatchObject({ code: 'ERR_STORAGE_UNAVAILABLE' });
    expect(await other.isLocked(KEY)).toBe(true);
    proxy.mend();
    await eventually(() => other.isLocked(KEY)).toBe(false);
  });

  test("a run's files and notes wait for the database, and those of other threads do not", async () => {
    const proxy = await startProxy(await servers.database());
    const store = storeOn(proxy.config, { leaseMs: 600_000 });
    await store.append(KEY, change({ files: [{ id: 'f', bytes: Uint8Array.of(7) }] }));
    await store.addNote(KEY, 'old', 1);
    const release = await store.lock(KEY, 0);
    proxy.cut();
    const ofRun = Promise.allSettled([
      store.readFile(KEY, 'f'),
      store.readNote(KEY, 'old'),
      store.addNote(KEY, 'new', 2),
    ]);
    for (const threadId of ['t-2', 't-3']) {
      await expect(store.readFile({ ...KEY, threadId }, 'f')).rejects.toMatchObject({
        code: 'ERR_STORAGE_UNAVAILABLE',
      });
    }
    proxy.mend();
    const values = (await ofRun).map(({ value }) => value);
    await release();
    expect(values).toEqual([Buffer.of(7), 1, true]);
  });

  test('after a restart, a host has stallMs to renew its lease, however long the recovery took', async () => {
    const config = await servers.database();
    const proxy = await startProxy(config);
    const [store, other] = [storeOn(proxy.config, { leaseMs: 200, stallMs: 600_000 }), storeOn(config)];
    const onLost = vi.fn();
    const release = await store.lock(KEY, 0, onLost);
    await store.append(KEY, change());
    proxy.cut();
    await servers.postgres.crash();
    await servers.postgres.start();
    expect(await other.lock(KEY, 500)).toBeUndefined();
    proxy.mend();
    await release();
    expect([await other.isLocked(KEY), onLost.mock.calls]).toEqual([false, []]);
  });

  test('a listener that has gone silent is replaced', async () => {
    const config = await servers.database();
    const proxy = await startProxy(config);
    const listener = vi.fn();
    onTestFinished(storeOn(proxy.config, { leaseMs: 200 }).watch(KEY, listener));
    const timesListened = () => proxy.roundTrips.filter((text) => text.includes('LISTEN agui_threads')).length;
    const admin = poolOn(config);
    await eventually(() => listenersOn(admin)).toBe(1);
    const before = timesListened();
    proxy.silenceListeners();
    await eventually(timesListened).toBeGreaterThan(before);
    const version = await storeOn(config).append(KEY, change());
    await eventually(() => listener.mock.calls).toContainEqual([version]);
  });

  test('a host whose pool is busy keeps its listener, and so its lease', async () => {
    const config = await servers.database();
    const pool = poolOn({ ...config, max: 1, connectionTimeoutMillis: 1000 });
    const [store, other] = [postgresSessions(pool, { leaseMs: 200, stallMs: 600_000 }), storeOn(config)];
    const admin = poolOn(config);
    const release = await store.lock(KEY, 0);
    await eventually(() => listenersOn(admin)).toBe(1);
    // As a tool does that shares the pool, for a transaction.
    const borrowed = await pool.connect();
    // Each silence of the lease is told, and makes the host check its listener.
    const listener = vi.fn();
    onTestFinished(store.watch(KEY, listener));
    await eventually(() => listener.mock.calls.length).toBeGreaterThan(6);
    const isLocked = await other.isLocked(KEY);
    borrowed.release();
    await release();
    expect(isLocked).toBe(true);
  });

  test("a connection that goes silent during the listener's probe does not stay borrowed", async () => {
    const proxy = await startProxy(await servers.database());
    const pool = poolOn({ ...proxy.config, max: 1 });
    const store = postgresSessions(pool, { leaseMs: 600_000 });
    await store.list(KEY);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const silenced = proxy.silenceAt('SELECT pg_notify($1');
    const stop = store.watch(KEY, () => {});
    await silenced;
    stop();
    await vi.advanceTimersByTimeAsync(30_000);
    vi.useRealTimers();
    const borrowed = pool.totalCount - pool.idleCount;
    // The pool could not end while it waits for a reply.
    proxy.cut();
    expect(borrowed).toBe(0);
  });

  test('a connection string that is no URL is a storage error each time, and for `listen` it means polling', async () => {
    const config = await servers.database();
    const badPool = () => poolOn({ connectionString: 'postgres://agui:pass#word@127.0.0.1/db' });
    const store = postgresSessions(badPool());
    onTestFinished(store.watch(KEY, () => {}));
    const failure = { code: 'ERR_STORAGE_UNAVAILABLE', message: expect.stringContaining('Invalid URL') };
    for (const _ of ['first', 'second']) await expect(store.lock(KEY, 0)).rejects.toMatchObject(failure);

    const listener = vi.fn();
    onTestFinished(storeOn(config, { listen: badPool(), leaseMs: 600_000 }).watch(KEY, listener));
    await eventually(() => listener.mock.calls.length).toBe(1);
  });

  test.each([
    ['has connections', 0],
    ['has let its idle connections go', 1],
  ])('ending a pool that %s closes the listener too', async (_, idleTimeoutMillis) => {
    const config = await servers.database();
    const [pool, admin] = [poolOn({ ...config, idleTimeoutMillis }), poolOn(config)];
    const release = await postgresSessions(pool).lock(KEY, 0);
    await eventually(() => listenersOn(admin)).toBe(1);
    await release();
    await eventually(() => pool.totalCount === 0).toBe(idleTimeoutMillis > 0);
    await pool.end();
    await expect.poll(() => listenersOn(admin), { timeout: 15_000 }).toBe(0);
  });
});

describe.skipIf(lacksPooler)('behind a transaction pooler', () => {
  test('one poll serves every watched thread, and nothing is left on the pooled connections', async () => {
    const config = await servers.database('through PgBouncer');
    const proxy = await startProxy(config);
    const [store, other] = [storeOn(proxy.config, { leaseMs: 600_000 }), storeOn(config)];
    const keys = Array.from({ length: 50 }, (_, n) => ({ ...KEY, threadId: `t-${n}` }));
    const heard = new Set();
    for (const key of keys) onTestFinished(store.watch(key, () => heard.add(key)));
    await eventually(() => heard.size).toBe(50);
    heard.clear();
    proxy.roundTrips.length = 0;
    await other.append(keys[7], change());
    await eventually(() => [...heard]).toEqual([keys[7]]);
    expect(proxy.roundTrips.length).toBeLessThan(keys.length);
    expect(await listenersOn(poolOn(config))).toBe(0);
  });

  test('`listen` with a direct pool brings notifications back', async () => {
    const config = await servers.database('through PgBouncer');
    const direct = poolOn({ ...config, host: servers.postgres.folder });
    const listener = vi.fn();
    onTestFinished(storeOn(config, { listen: direct }).watch(KEY, listener));
    await eventually(() => listenersOn(direct)).toBe(1);
    const version = await storeOn(config).append(KEY, change());
    await eventually(() => listener.mock.calls).toContainEqual([version]);
  });

  test('`listen: false` polls, and never tries to listen', async () => {
    const proxy = await startProxy(await servers.database('through PgBouncer'));
    const listener = vi.fn();
    onTestFinished(storeOn(proxy.config, { listen: false, leaseMs: 600_000 }).watch(KEY, listener));
    await eventually(() => listener.mock.calls.length).toBe(1);
    expect(proxy.roundTrips.join()).not.toContain('LISTEN');
  });
});
