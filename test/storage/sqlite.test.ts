import { sqliteSessions } from 'agui-local/storage';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SQLITE_DRIVERS, sqliteFile } from './sqlite-drivers.js';

const KEY = { namespace: '', principal: '', threadId: 't-1' };

for (const [name, Driver] of Object.entries(SQLITE_DRIVERS)) {
  describe.skipIf(!Driver)(name, () => {
    async function storeWithThread() {
      const database = sqliteFile(Driver).connect();
      const store = sqliteSessions(database);
      return { database, store, expected: await store.append(KEY, { records: ['a'], time: 1 }) };
    }

    test('a full disk is named, changes nothing, and passes once there is room', async () => {
      const { database, store, expected } = await storeWithThread();
      const append = { expected, records: ['x'.repeat(500_000)], time: 2 };
      database.exec('PRAGMA max_page_count = 30');
      await expect(store.append(KEY, append)).rejects.toMatchObject({ code: 'ERR_STORAGE_FULL' });
      expect(await store.read(KEY)).toMatchObject({ version: expected, records: ['a'] });
      database.exec('PRAGMA max_page_count = 3000');
      expect(await store.append(KEY, append)).toMatchObject({ count: 2 });
    });

    test('a closed database is unavailable', async () => {
      const { database, store } = await storeWithThread();
      database.close();
      await expect(store.read(KEY)).rejects.toMatchObject({ code: 'ERR_STORAGE_UNAVAILABLE' });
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

    test('a durable append is synced to the disk, whatever the setting, which it leaves as it was', async () => {
      const { database, store, expected } = await storeWithThread();
      database.exec(`
        PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE levels (level);
        CREATE TRIGGER note_level AFTER INSERT ON agui_chunks BEGIN INSERT INTO levels SELECT * FROM pragma_synchronous; END`);
      const next = await store.append(KEY, { expected, records: ['b'], time: 2, durable: true });
      await store.append(KEY, { expected: next, records: ['c'], time: 3 });
      const levels = database.prepare('SELECT level FROM levels').all();
      expect(levels.map(({ level }) => level)).toEqual([2, 1]);
    });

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
  });
}
