import { mkdir } from 'node:fs/promises';
import puppeteer from 'puppeteer-core';
import { preview } from 'vite';
import { CHROMIUM_FLAGS, findChromium } from '../../../scripts/browsers.js';
import { buildPage, OUTPUT } from './build.js';
import { Tab } from './tab.js';

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
  // An isolated page has precise timers.
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

/** A site on loopback, and a Chromium that can reach nothing else. Its profile is on disk, and so is IndexedDB. */
export async function openLab({ profile }) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium found. Run `node scripts/ensure-browser.js`.');
  await mkdir(OUTPUT, { recursive: true });
  const site = await preview({
    configFile: false,
    appType: 'mpa',
    build: { outDir: OUTPUT },
    preview: { host: '127.0.0.1', port: 0, headers: HEADERS },
  });
  const origin = `http://127.0.0.1:${site.httpServer.address().port}`;
  const browser = await puppeteer.launch({
    executablePath,
    // Otherwise DevTools keeps a copy of every response.
    networkEnabled: false,
    protocolTimeout: 600_000,
    args: [
      ...CHROMIUM_FLAGS,
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ],
  });
  const paths = new Map();

  return {
    version: await browser.version(),

    async build(page) {
      const key = page.contender ?? page.entry;
      if (!paths.has(key)) paths.set(key, await buildPage(page, { minify: !profile }));
      return paths.get(key);
    },

    /** Lends a new tab on the page, in an origin with no worker and no storage. */
    async withTab(page, work) {
      const url = origin + (await this.build(page));
      const tab = new Tab(await browser.newPage(), profile);
      try {
        await tab.load(url);
        return await work(tab);
      } finally {
        await tab.close(origin);
      }
    },

    close: () => Promise.all([browser.close(), site.close()]),
  };
}
