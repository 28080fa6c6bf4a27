import { sqliteSessions } from 'agui-local/storage';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { oldSqliteStore } from './old-sqlite-store.js';
import { SQLITE_DRIVERS, sqliteFile } from './sqlite-drivers.js';

const KEY = { namespace: '', principal: '', threadId: 't-1' };
const change = (fields) => ({ id: crypto.randomUUID(), status: 'idle', ...fields });

test.each([undefined, 'threads.db', SQLITE_DRIVERS['better-sqlite3'], {}])(
  'what is no open database is refused: %#',
  (wrong) => {
    expect(() => sqliteSessions(wrong)).toThrow('takes an open database');
  },
);

for (const [name, Driver] of Object.entries(SQLITE_DRIVERS)) {
  describe.skipIf(!Driver)(name, () => {
    async function storeWithThread() {
      const database = sqliteFile(Driver).connect();
      const store = sqliteSessions(database);
      return { database, store, expected: await store.append(KEY, change({ records: ['a'], time: 1 })) };
    }

    test('a full disk is named, changes nothing, and passes once there is room', async () => {
      const { database, store, expected } = await storeWithThread();
      const append = change({ expected, records: ['x'.repeat(500_000)], time: 2 });
      database.exec('PRAGMA max_page_count = 30');
      await expect(store.append(KEY, append)).rejects.toMatchObject({ code: 'ERR_STORAGE_FULL' });
      expect(await store.read(KEY)).toMatchObject({ version: expected, records: ['a'] });
      database.exec('PRAGMA max_page_count = 3000');
      expect(await store.append(KEY, append)).toMatchObject({ count: 2 });
    });

    test('a closed database is unavailable, and the error says why', async () => {
      const { database, store } = await storeWithThread();
      database.close();
      await expect(store.read(KEY)).rejects.toMatchObject({
        code: 'ERR_STORAGE_UNAVAILABLE',
        message: expect.stringMatching(/not open|finalized/),
      });
    });

    test.each(["UPDATE agui_chunks SET json = '[tru'", 'DELETE FROM agui_chunks', "UPDATE agui_heads SET count = 'x'"])(
      'after %s the thread is damaged, but is listed and can be deleted',
      async (damage) => {
        const { database, store } = await storeWithThread();
        database.exec(damage);
        await expect(store.read(KEY)).rejects.toMatchObject({ code: 'ERR_THREAD_DAMAGED' });
        expect(await store.list(KEY)).toHaveLength(1);
        expect(await store.delete(KEY)).toBe(true);
      },
    );

    // Only level 3, EXTRA, syncs the removal of a rollback journal.
    test.each([
      ['DELETE', 2],
      ['WAL', 1],
    ])(
      'a durable append is synced to the disk in %s mode at level %i, which it leaves as it was',
      async (mode, level) => {
        const { database, store, expected } = await storeWithThread();
        database.exec(`
        PRAGMA journal_mode = ${mode}; PRAGMA synchronous = ${level}; CREATE TABLE levels (level);
        CREATE TRIGGER note_level AFTER INSERT ON agui_chunks BEGIN INSERT INTO levels SELECT * FROM pragma_synchronous; END`);
        const next = await store.append(KEY, change({ expected, records: ['b'], time: 2, durable: true }));
        await store.append(KEY, change({ expected: next, records: ['c'], time: 3 }));
        const levels = database.prepare('SELECT level FROM levels').all();
        expect(levels).toEqual([{ level: 3 }, { level }]);
      },
    );

    test('a lease lasts while its holder lives, and comes free after it has died', async () => {
      vi.useFakeTimers();
      onTestFinished(() => void vi.useRealTimers());
      const { connect } = sqliteFile(Driver);
      const holder = connect();
      const other = sqliteSessions(connect());
      await sqliteSessions(holder).lock(KEY, 0);
      await vi.advanceTimersByTimeAsync(12_000);
      expect(await other.lock(KEY, 0)).toBeUndefined();
      holder.close();
      await vi.advanceTimersByTimeAsync(5001);
      expect(await other.lock(KEY, 0)).toBeTypeOf('function');
    });

    test('a lease that could not be released is removed once it can be, though its process lives', async () => {
      vi.useFakeTimers();
      onTestFinished(() => void vi.useRealTimers());
      const { connect } = sqliteFile(Driver);
      const [database, backup] = [connect(), connect()];
      const release = await sqliteSessions(database).lock(KEY, 0);
      const leases = () => backup.prepare('SELECT * FROM agui_leases').all();
      database.exec('PRAGMA busy_timeout = 1');
      backup.exec('BEGIN EXCLUSIVE');
      await expect(release()).rejects.toMatchObject({ code: 'ERR_STORAGE_UNAVAILABLE' });
      await vi.advanceTimersByTimeAsync(10_000);
      expect(leases()).toHaveLength(1);
      backup.exec('COMMIT');
      await vi.advanceTimersByTimeAsync(1250);
      expect([leases(), vi.getTimerCount()]).toEqual([[], 0]);
    });

    /** A holder whose lease has run out while its timers stood still. */
    async function slowHolder() {
      vi.useFakeTimers();
      onTestFinished(() => void vi.useRealTimers());
      const { connect } = sqliteFile(Driver);
      const database = connect();
      const [holder, other] = [sqliteSessions(database), sqliteSessions(connect())];
      const onLost = vi.fn();
      const release = await holder.lock(KEY, 0, onLost);
      vi.setSystemTime(Date.now() + 60_000);
      return { database, holder, other, onLost, release };
    }

    test('a slow holder keeps a lease that others have only looked at', async () => {
      const { holder, other, onLost } = await slowHolder();
      expect([await holder.isLocked(KEY), await other.isLocked(KEY)]).toEqual([true, false]);
      await vi.advanceTimersByTimeAsync(1250);
      expect([await other.isLocked(KEY), await other.lock(KEY, 0)]).toEqual([true, undefined]);
      expect(onLost).not.toHaveBeenCalled();
    });

    test.each([true, false])('a holder hears once of a takeover (the taker still holds it: %s)', async (stillHolds) => {
      const { holder, other, onLost, release } = await slowHolder();
      const releaseOther = await other.lock(KEY, 0);
      if (!stillHolds) await releaseOther();
      await vi.advanceTimersByTimeAsync(20_000);
      expect(onLost).toHaveBeenCalledOnce();
      await release();
      expect(await holder.isLocked(KEY)).toBe(stillHolds);
    });

    test('a renewal that fails is no loss, and looking at a lock needs no right to write', async () => {
      const { database, holder, onLost } = await slowHolder();
      database.exec('PRAGMA query_only = ON');
      await vi.advanceTimersByTimeAsync(20_000);
      expect(await holder.isLocked({ ...KEY, threadId: 't-2' })).toBe(false);
      expect(onLost).not.toHaveBeenCalled();
    });

    test('a page is read from an index, with no scan or sort', async () => {
      const database = sqliteFile(Driver).connect();
      oldSqliteStore(database);
      const store = sqliteSessions(database);
      const prepare = vi.spyOn(database, 'prepare');
      await store.list(KEY, { limit: 1, after: { updatedAt: 1, threadId: 't' } });
      const [query] = prepare.mock.lastCall;
      const plan = JSON.stringify(database.prepare(`EXPLAIN QUERY PLAN ${query}`).all('', '', 1, 1, 't', 1));
      expect(plan).toContain('updatedAt<?');
      expect(plan).not.toMatch(/SCAN|TEMP/);
    });

    test('a database of 0.1.0 takes files, which stay while that release writes and go when it deletes', async () => {
      const { connect } = sqliteFile(Driver);
      const old = oldSqliteStore(connect());
      old.append(KEY, 0, ['a']);
      const store = sqliteSessions(connect());
      await store.addFile(KEY, { id: 'f', bytes: Uint8Array.of(1) });
      old.append(KEY, 1, ['b']);
      expect(await store.listFiles(KEY)).toEqual(['f']);
      old.delete(KEY);
      expect(await store.listFiles(KEY)).toEqual([]);
    });

    test('a database of 0.1.0 opens, and that release can go on writing to it', async () => {
      const { connect } = sqliteFile(Driver);
      const old = oldSqliteStore(connect());
      old.append(KEY, 0, ['a']);
      const store = sqliteSessions(connect());
      const { version: expected, records } = await store.read(KEY);
      expect(records).toEqual(['a']);
      expect(await store.list(KEY)).toStrictEqual([
        { threadId: 't-1', title: 'Old', createdAt: 1, updatedAt: 1, bytes: 5 },
      ]);
      expect(await store.append(KEY, change({ records: ['a'], time: 1 }))).toBeUndefined();

      const append = change({ expected, records: ['b'], time: 2, status: 'running' });
      await store.append(KEY, append);
      expect(await store.summary(KEY)).toHaveProperty('status', 'running');
      old.append(KEY, 2, ['c']);
      expect(await store.summary(KEY)).not.toHaveProperty('status');
      expect(await store.storedBytes(KEY)).toBe(15);
      expect(await store.append(KEY, append)).toMatchObject({ count: 2 });

      old.delete(KEY);
      old.append(KEY, 0, ['x']);
      expect(await store.append(KEY, { ...append, records: ['y'] })).toMatchObject({ count: 2 });
      expect(await store.read(KEY)).toMatchObject({ records: ['x', 'y'] });
      expect(await store.storedBytes(KEY)).toBe(10);
    });
  });
}
