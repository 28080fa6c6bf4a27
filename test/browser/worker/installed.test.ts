import { join } from 'node:path';
import { createServer } from 'vite';
import { expect, onTestFinished } from 'vitest';
import { buildApp } from '../support/build.js';
import { test as fixtureTest } from './support/fixture.js';
import { installedProject } from './support/project.js';

const FILES = {
  'vite.config.mjs': `import { agentWorker } from 'agui-local/vite';
    export default {
      plugins: [agentWorker({ entry: 'sw.ts', precache: true })],
      resolve: { alias: { '@words': import.meta.dirname + '/words.ts' } },
      define: { __DEFINED__: '"defined"' },
    };`,
  '.env': 'VITE_FROM_ENV=env',
  'words.ts': "export const word = 'first';",
  'sw.ts': `import { defineAgent } from 'agui-local';
    import { serveAgent } from 'agui-local/worker';
    import { word } from '@words';
    const { VITE_FROM_ENV, MODE } = import.meta.env;
    const lazy = () => import('./lazy.js');
    serveAgent({
      agent: defineAgent({
        name: 'words',
        run: async (run) => run.text([word, __DEFINED__, VITE_FROM_ENV, MODE, (await lazy()).word].join(' ')),
      }),
    });`,
  'lazy.ts': "export const word = 'lazy';",
};

const test = fixtureTest.extend({
  project: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const project = await installedProject();
      for (const [file, text] of Object.entries(FILES)) await project.write(file, text);
      await use(project);
      await project.remove();
    },
    { scope: 'file' },
  ],
});

test("a build of an installed package gives the worker the app's aliases, define and env", async ({
  project,
  open,
  site,
}) => {
  const configFile = join(project.dir, 'vite.config.mjs');
  const app = await buildApp({ root: project.dir, configFile }, { fromSource: false });
  onTestFinished(app.remove);
  site.mounts['/'] = app.dir;
  const tab = await open('/', { say: 'hi' });
  await tab.answers('first defined env production lazy');
  expect(await tab.page.evaluate(() => window.worker.offlineReady)).toBe(true);
});

test('in dev, an edit to what the agent imports updates the worker, even after a broken one', async ({
  project,
  open,
}) => {
  const server = await createServer({
    root: project.dir,
    base: '/dev/',
    logLevel: 'silent',
    server: { host: '127.0.0.1', port: 0 },
  });
  onTestFinished(async () => {
    await server.close();
    await project.write('words.ts', FILES['words.ts']);
  });
  await server.listen();
  const tab = await open(server.resolvedUrls.local[0]);
  await tab.say('hi');
  await tab.answers('first defined env development lazy');
  expect(await tab.host()).toBe('worker');
  expect(server.environments.client.depsOptimizer.metadata.optimized).toHaveProperty(['agui-local/client']);

  const edit = (text) => Promise.all([tab.page.waitForEvent('load'), project.write('words.ts', text)]);
  await edit('export const word = ;');
  await tab.page.waitForSelector('vite-error-overlay');
  await edit("export const word = 'second';");
  await tab.say('again');
  await tab.shows({
    status: 'idle',
    said: ['hi', 'first defined env development lazy', 'again', 'second defined env development lazy'],
  });
});
