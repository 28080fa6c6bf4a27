import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { agentWorker } from 'agui-local/vite';
import { describe, expect, onTestFinished } from 'vitest';
import { hardReload, killWorkers } from '../support/chromium.js';
import { reply } from '../support/site.js';
import { bundled } from './support/esbuild.js';
import { test as fixtureTest, WORKER } from './support/fixture.js';
import {
  buildRelease,
  offlineReady,
  releasesIn,
  sharedReleases,
  storedReleases,
  updateWorker,
} from './support/releases.js';

const test = fixtureTest.extend({
  releases: sharedReleases,
  app: ({ releases }, use) => use(releases.one),
  /** Replaces every file on the server, as a static host does. */
  deploy: ({ site, releases }, use) => use((name) => Object.assign(site.mounts, { '/': releases[name].dir })),
  /** Opens a tab, and waits until the worker knows of it. */
  visit: ({ open }, use) =>
    use(async (path) => {
      const tab = await open(path);
      return { ...tab, isOfflineReady: await offlineReady(tab) };
    }),
});

const all = (release) => [release, release, release];
const indexOf = async ({ dir }) => reply('text/html', await readFile(join(dir, 'index.html')));
const emptyCaches = ({ page }) =>
  page.evaluate(async () => Promise.all((await caches.keys()).map((name) => caches.delete(name))));

describe('after a deploy', () => {
  test('each open page keeps its own files, and a build goes with its last page', async ({ visit, deploy }) => {
    const first = await visit();
    deploy('two');
    await updateWorker(first);
    const second = await visit();
    deploy('three');
    await updateWorker(second);
    await killWorkers(first.page);
    const third = await visit();
    expect(await releasesIn(second)).toEqual(all('two'));
    expect(await releasesIn(third)).toEqual(all('three'));

    await second.page.close();
    expect(await storedReleases(await visit())).toEqual(['one', 'three']);
    expect(await releasesIn(first)).toEqual(all('one'));
    await first.page.close();
    expect(await storedReleases(await visit())).toEqual(['three']);
  });

  test("a returning visitor's first page keeps its files", async ({ visit, deploy }) => {
    await (await visit()).page.close();
    deploy('two');
    const back = await visit();
    await updateWorker(back);
    await visit();
    expect(await releasesIn(back)).toEqual(all('one'));
  });

  test('a page that came from the server gets the files of its own, newer build', async ({ visit, deploy }) => {
    const tab = await visit();
    deploy('two');
    await hardReload(tab.page);
    await updateWorker(tab);
    await visit();
    expect(await releasesIn(tab)).toEqual(all('two'));
    expect(await storedReleases(tab)).toEqual(['two']);
  });

  test('a deploy that is rolled back leaves both pages their files', async ({ visit, deploy }) => {
    const first = await visit();
    deploy('two');
    await updateWorker(first);
    const second = await visit();
    deploy('one');
    await updateWorker(second);
    expect(await releasesIn(await visit())).toEqual(all('one'));
    expect([await releasesIn(first), await releasesIn(second)]).toEqual([all('one'), all('two')]);
  });

  test('a page that the host sends in place of a script is not stored', async ({ visit, deploy, site, releases }) => {
    const first = await visit();
    deploy('two');
    const assets = (await readdir(join(releases.two.dir, 'assets'))).map((name) => `/assets/${name}`);
    for (const path of assets) site.mounts[path] = await indexOf(releases.two);
    await updateWorker(first);
    for (const path of assets) delete site.mounts[path];
    await updateWorker(first);
    expect(await releasesIn(await visit())).toEqual(all('two'));
  });

  test('a document that a CDN still has from the last build is not stored', async ({ visit, deploy, site, app }) => {
    const first = await visit();
    deploy('two');
    site.mounts['/index.html'] = await indexOf(app);
    await updateWorker(first);
    delete site.mounts['/index.html'];
    await updateWorker(first);
    expect(await releasesIn(await visit())).toEqual(all('two'));
  });

  test("that no longer precaches, the stored files go and the app's own stay", async ({ visit, site }) => {
    const { page } = await visit();
    const own = '/own.txt?__WB_REVISION__=1';
    const stored = () =>
      page.evaluate(async () => {
        const requests = await (await caches.open((await caches.keys())[0])).keys();
        return requests.map(({ url }) => url.slice(location.origin.length));
      });
    await page.evaluate(async (own) => (await caches.open((await caches.keys())[0])).put(own, new Response()), own);
    const plain = await buildRelease('two', { plugins: [agentWorker({ entry: 'sw.js' })] });
    onTestFinished(plain.remove);
    site.mounts['/'] = plain.dir;
    await updateWorker({ page });
    expect(await stored()).toEqual([own]);
    expect(await releasesIn(await visit())).toEqual(all('two'));
  });

  test('files that Workbox stored are removed', async ({ visit, deploy, site, releases }) => {
    const files = (await readdir(releases.one.dir, { recursive: true })).filter((file) =>
      /assets.|txt|html/.test(file),
    );
    site.mounts[WORKER] = await bundled(`
      import { serveAgent } from 'agui-local/worker';
      import { precacheAndRoute } from 'workbox-precaching';
      serveAgent({ handler: async () => new Response() });
      precacheAndRoute(${JSON.stringify(files.map((url) => ({ url, revision: 'old' })))});`);
    const old = await visit();
    delete site.mounts[WORKER];
    deploy('two');
    await updateWorker(old);
    expect(await releasesIn(await visit())).toEqual(all('two'));
    expect(await storedReleases(await visit())).toEqual(['two']);
  });
});

test('a stored file is served in ranges, without which media cannot be sought in', async ({ visit, site }) => {
  const { page } = await visit();
  await site.close();
  const get = (range) =>
    page.evaluate(async (range) => {
      const response = await fetch('/words.txt', { headers: { range } });
      return [response.status, response.headers.get('content-range'), await response.text()];
    }, range);
  expect(await get('bytes=0-1')).toEqual([206, 'bytes 0-1/3', 'on']);
  expect(await get('bytes=1-')).toEqual([206, 'bytes 1-2/3', 'ne']);
  expect(await get('bytes=2-9')).toEqual([206, 'bytes 2-2/3', 'e']);
  expect(await get('bytes=3-')).toEqual([200, null, 'one']);
});

describe('offlineReady', () => {
  test('fills a cache that was emptied', async ({ visit, site }) => {
    await emptyCaches(await visit());
    expect((await visit()).isOfflineReady).toBe(true);
    await site.close();
    const offline = await visit();
    expect([offline.isOfflineReady, await releasesIn(offline)]).toEqual([true, all('one')]);
  });

  test.for([
    ['is gone', (_request, response) => response.writeHead(404).end()],
    ['is no longer the one that was built', reply('text/plain', 'another')],
  ])('is false if the cache was emptied and a file %s', async ([, mount], { visit, site }) => {
    await emptyCaches(await visit());
    site.mounts['/words.txt'] = mount;
    expect((await visit()).isOfflineReady).toBe(false);
  });

  test('is true at a route of a single-page app', async ({ visit, site, app }) => {
    site.mounts['/orders/7'] = await indexOf(app);
    expect((await visit('/orders/7')).isOfflineReady).toBe(true);
    await site.close();
    expect(await releasesIn(await visit('/orders/7'))).toEqual(all('one'));
  });

  test('is false on a page that a server renders, for which index.html cannot stand in', async ({ visit, site }) => {
    site.mounts['/account.js'] = await bundled(`
      import { startAgentWorker } from 'agui-local/client';
      window.worker = startAgentWorker({ url: '${WORKER}' });`);
    site.mounts['/account'] = reply('text/html', '<script src="/account.js"></script>');
    expect((await visit('/account')).isOfflineReady).toBe(false);
  });

  test('is false if the build holds no document', async ({ visit, site }) => {
    const app = await buildRelease('one', {
      build: { rollupOptions: { input: 'main.js', output: { entryFileNames: 'main.js' } } },
    });
    onTestFinished(app.remove);
    site.mounts['/'] = app.dir;
    site.mounts['/index.html'] = reply('text/html', '<script type="module" src="/main.js"></script>');
    expect((await visit('/index.html')).isOfflineReady).toBe(false);
  });

  test('is false if the document needs a script that the build lacks', async ({ visit, site, app }) => {
    const html = await readFile(join(app.dir, 'index.html'), 'utf8');
    site.mounts['/index.html'] = reply('text/html', `${html}<script src="/settings.js"></script>`);
    site.mounts['/settings.js'] = reply('text/javascript', '');
    expect((await visit()).isOfflineReady).toBe(false);
  });
});
