import { fileURLToPath } from 'node:url';
import { agentWorker } from 'agui-local/vite';
import { test as base, expect } from 'vitest';
import { buildApp } from '../../support/build.js';
import { sharedChromium } from '../../support/chromium.js';
import { reply, serveSite } from '../../support/site.js';
import { checkpoints } from './checkpoints.js';
import { tabOf } from './tab.js';

export const APP = fileURLToPath(new URL('../app', import.meta.url));
export const WORKER = '/agui-local-worker.js';

export function buildFixture({ release = 'one', precache = false, plugins = [], ...config } = {}) {
  const define = { 'import.meta.env.VITE_RELEASE': JSON.stringify(release) };
  return buildApp({ root: APP, define, plugins: [agentWorker({ entry: 'sw.ts', precache }), plugins], ...config });
}

/** A build that the tests of one file share. */
export const sharedBuild = (options) => [
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  async ({}, use) => {
    const app = await buildFixture(options);
    await use(app);
    await app.remove();
  },
  { scope: 'file' },
];

export async function serveFixture(app) {
  const points = checkpoints();
  const site = await serveSite({ '/': app.dir, '/checkpoint': points.listener, '/blank': reply('text/html', '') });
  return Object.assign(site, { points });
}

/** Each test gets the app on an origin of its own, and fails if a request to the agent reaches the web server. */
export const test = base.extend({
  app: sharedBuild(),
  browser: sharedChromium,
  async site({ app }, use) {
    const site = await serveFixture(app);
    await use(site);
    await site.close();
    expect(site.agentRequests()).toEqual([]);
  },
  points: ({ site }, use) => use(site.points),
  async context({ browser }, use) {
    const context = await browser.newContext();
    await use(context);
    await context.close();
  },
  /** Opens a tab. `query.worker` is given to `startAgentWorker`. */
  open: ({ context, site }, use) =>
    use(async (path = '/', { worker, ...query } = {}) => {
      const page = await context.newPage();
      const url = new URL(path, site.origin);
      url.search = new URLSearchParams({ ...query, ...(worker && { worker: JSON.stringify(worker) }) });
      await page.goto(url.href);
      return tabOf(page);
    }),
});
