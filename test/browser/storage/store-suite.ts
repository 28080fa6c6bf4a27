import { storeContract } from 'agui-local/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildApp } from '../support/build.js';
import { serveSite } from '../support/site.js';

const keyOf = (threadId) => ({ namespace: '', principal: '', threadId });

/** Runs in the page. It makes a database as 0.1.0 did, and keeps it open. */
async function openVersion1({ closesWhenAsked }) {
  const database = await openDB('agui-local', 1, {
    upgrade(created) {
      for (const store of ['heads', 'chunks', 'notes']) created.createObjectStore(store);
    },
    blocking: () => closesWhenAsked && database.close(),
  });
  for (const [threadId, updatedAt] of Object.entries({ a: 1, b: 3, c: 2 })) {
    const head = { threadId, creation: 'c-1', count: 2, title: 'Old', createdAt: 1, updatedAt };
    await database.put('heads', head, ['', '', threadId]);
    await database.put('chunks', '["x","y"]', ['', '', threadId, 0]);
  }
  await database.put('heads', null, ['', '', 'damaged']);
  await database.put('notes', { name: 'n', value: 7 }, ['', '', 'a', 'n']);
  window.oldDatabase = database;
}

/** The IndexedDB store's tests, in one of the browsers of `engines.ts`. */
export function storeSuite({ name, launch, missing }, stopServiceWorker) {
  describe.skipIf(missing)(name, () => {
    let app;
    let browser;
    beforeAll(async () => {
      [app, browser] = await Promise.all([buildApp({ root: import.meta.dirname }), launch()]);
    });
    afterAll(() => Promise.all([app?.remove(), browser?.close()]));

    /** Tabs on an origin of their own. */
    async function openTabs(count) {
      const site = await serveSite({ '/': app.dir });
      const pages = [];
      onTestFinished(() => Promise.all([site.close(), ...pages.map((page) => page.close())]));
      while (pages.length < count) {
        pages.push(await browser.newPage());
        await pages.at(-1).goto(site.origin);
      }
      return pages;
    }
    const listIn = (page) => page.evaluate((owner) => sessions.list(owner).catch(({ code }) => code), keyOf(''));

    describe('the store contract, on real IndexedDB and Web Locks', () => {
      let site;
      let page;
      beforeAll(async () => {
        [site, page] = await Promise.all([serveSite({ '/': app.dir }), browser.newPage()]);
        await page.goto(site.origin);
      });
      afterAll(() => Promise.all([site.close(), page.close()]));
      test.each(storeContract().map(({ name }) => name))('%s', (check) =>
        page.evaluate((chosen) => window.checkContract(chosen), check),
      );
    });

    test.each(['worker', 'Service Worker'])(
      "a page hears a %s's append, and sees its lock until it is killed",
      async (kind) => {
        const [page] = await openTabs(1);
        const key = keyOf('t-1');
        const isLocked = () => page.evaluate((key) => sessions.isLocked(key), key);
        expect(await isLocked()).toBe(false);
        await page.evaluate(
          async ({ kind, key }) => {
            const registration = kind !== 'worker' && (await navigator.serviceWorker.register(workerUrl));
            window.worker = registration
              ? (registration.installing ?? registration.waiting ?? registration.active)
              : new Worker(workerUrl);
            const heard = new Promise((resolve) => sessions.watch(key, resolve));
            worker.postMessage(key);
            await heard;
          },
          { kind, key },
        );
        expect(await isLocked()).toBe(true);
        await (kind === 'worker' ? page.evaluate(() => worker.terminate()) : stopServiceWorker(page));
        await expect.poll(isLocked).toBe(false);
      },
    );

    test('a holder hears that its lock was stolen, and can still release it', async () => {
      const [page] = await openTabs(1);
      const isStillLocked = await page.evaluate(async (key) => {
        const lost = Promise.withResolvers();
        const release = await sessions.lock(key, 0, lost.resolve);
        const [{ name }] = (await navigator.locks.query()).held;
        void navigator.locks.request(name, { steal: true }, () => new Promise(() => {}));
        await lost.promise;
        await release();
        return sessions.isLocked(key);
      }, keyOf('t-1'));
      expect(isStillLocked).toBe(true);
    });

    test('two tabs together upgrade a database that a 0.1.0 tab has open, and lose nothing', async () => {
      const [old, ...tabs] = await openTabs(3);
      await old.evaluate(openVersion1, { closesWhenAsked: true });
      for (const list of await Promise.all(tabs.map(listIn))) {
        expect(list.map(({ threadId }) => threadId)).toEqual(['b', 'c', 'a', 'damaged']);
        expect(list[0]).toStrictEqual({ threadId: 'b', title: 'Old', createdAt: 1, updatedAt: 3 });
      }
      const after = await tabs[0].evaluate(async (key) => {
        const append = {
          id: 'a-1',
          status: 'waiting',
          records: ['z'],
          time: 9,
          files: [{ id: 'f', bytes: Uint8Array.of(5) }],
        };
        const late = await sessions.append(key, append);
        await sessions.append(key, { ...append, expected: (await sessions.read(key)).version });
        const [{ records }, note] = [await sessions.read(key), await sessions.readNote(key, 'n')];
        const file = [...(await sessions.readFile(key, 'f'))];
        return { hasWon: Boolean(late), records, note, file, page: await sessions.list(key, { limit: 1 }) };
      }, keyOf('a'));
      expect(after).toMatchObject({
        hasWon: false,
        records: ['x', 'y', 'z'],
        note: 7,
        file: [5],
        page: [{ threadId: 'a', status: 'waiting', bytes: '["x","y"]["z"]'.length + 1 }],
      });
    });

    test('a 0.1.0 tab that does not respond blocks the upgrade only until it lets go', async () => {
      const [old, tab] = await openTabs(2);
      await old.evaluate(openVersion1, { closesWhenAsked: false });
      await tab.evaluate(() => hurry());
      expect(await listIn(tab)).toBe('ERR_STORAGE_BLOCKED');
      await tab.evaluate(() => calm());
      await old.evaluate(() => oldDatabase.close());
      expect(await listIn(tab)).toHaveLength(4);
    });
  });
}
