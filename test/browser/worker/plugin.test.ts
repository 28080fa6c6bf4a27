import { readdirSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startAgentWorker } from 'agui-local/client';
import { agentWorker } from 'agui-local/vite';
import { agentListeners, serveAgent } from 'agui-local/worker';
import { build } from 'vite';
import { expect, onTestFinished } from 'vitest';
import { sourceAliases } from '../../../scripts/source-aliases.js';
import { buildApp, temporaryFolder } from '../support/build.js';
import { agent } from './app/agent.js';
import { APP, buildFixture, test, WORKER } from './support/fixture.js';
import { runSaying } from './support/tab.js';

async function built(building) {
  const { dir, remove } = await building;
  onTestFinished(remove);
  const files = readdirSync(dir, { recursive: true });
  return { files, read: (file) => readFile(join(dir, file), 'utf8') };
}

test('the page holds none of the agent, and the worker nothing that it does not use', async ({ app }) => {
  const worker = await readFile(join(app.dir, WORKER), 'utf8');
  const [script] = readdirSync(join(app.dir, 'assets'));
  const page = await readFile(join(app.dir, 'assets', script), 'utf8');
  expect([worker, page].map((code) => code.includes('order_total'))).toEqual([true, false]);
  // Traces of the precache and of the protobuf codec.
  expect([/cannot be precached/, /varint/].filter((trace) => trace.test(worker))).toEqual([]);
});

test('a caller that would prefer protobuf gets Server-Sent Events', async ({ open }) => {
  const { page } = await open();
  const headers = {
    'content-type': 'application/json',
    accept: 'application/vnd.ag-ui.event+proto, text/event-stream',
  };
  const init = { method: 'POST', headers, body: JSON.stringify(runSaying('hi')) };
  const text = await page.evaluate(async (init) => (await window.worker.fetch('/agent', init)).text(), init);
  expect(text).toMatch(/^data: .*RUN_FINISHED/m);
});

test('public files are precached, but not those that a host would not serve', async () => {
  const { dir: publicDir, remove } = await temporaryFolder();
  onTestFinished(remove);
  await mkdir(join(publicDir, 'images'));
  const unserved = ['.nojekyll', '_redirects', 'web.config', 'staticwebapp.config.json', 'images/no #1.svg.br'];
  for (const file of ['images/no #1.svg', 'data.gz', ...unserved]) await writeFile(join(publicDir, file), file);
  const { read } = await built(buildFixture({ precache: true, publicDir, build: { sourcemap: true } }));
  const urls = [...(await read(WORKER)).matchAll(/"url":"(.+?)"/g)].map(([, url]) => url);
  expect(urls).toEqual([
    expect.stringMatching(/^.\/assets\/index-.*js$/),
    './data.gz',
    './images/no %231.svg',
    './index.html',
  ]);
});

test('a folder that is linked into the public folder is precached', async () => {
  const { dir, remove } = await temporaryFolder();
  onTestFinished(remove);
  for (const folder of ['public', 'shared']) await mkdir(join(dir, folder));
  await writeFile(join(dir, 'shared/logo.svg'), '');
  await symlink(join(dir, 'shared'), join(dir, 'public/images'), 'junction');
  const { read } = await built(buildFixture({ precache: true, publicDir: join(dir, 'public') }));
  expect((await read(WORKER)).includes('"./images/logo.svg"')).toBe(true);
});

test.for([false, true])('a watching build follows an edit of the agent, with precache: %s', async (precache) => {
  const { dir: root, remove } = await temporaryFolder();
  onTestFinished(remove);
  const writeAgent = (words) => writeFile(join(root, 'agent.js'), `console.log('${words}');`);
  await writeFile(join(root, 'index.html'), '');
  await writeFile(join(root, 'sw.js'), "import './agent.js';");
  await writeAgent('first words');
  const plugins = [agentWorker({ entry: 'sw.js', precache })];
  const resolve = { alias: sourceAliases };
  const watcher = await build({ root, configFile: false, logLevel: 'error', plugins, resolve, build: { watch: {} } });
  onTestFinished(() => watcher.close());
  const worker = () => readFile(join(root, 'dist', WORKER), 'utf8').catch(() => '');
  await expect.poll(worker).toContain('first words');
  // An edit is missed until the watcher has begun, which nothing reports.
  const edited = () => worker().finally(() => writeAgent('second words'));
  await expect.poll(edited, { interval: 1000, timeout: 20_000 }).toContain('second words');
});

test.for([
  ['a server build', { build: { ssr: 'main.tsx' } }],
  ['Storybook', { plugins: [{ name: 'storybook:code-generator-plugin' }] }],
  ['Vitest', { plugins: [{ name: 'vitest' }] }],
])('%s gets no worker', async ([, config]) => {
  const { files } = await built(buildFixture({ precache: true, ...config }));
  expect(files.filter((file) => file.endsWith('.js'))).toEqual([expect.stringMatching(/main|index/)]);
});

test('an entry that does not exist is named at once', async () => {
  const building = buildApp({ root: APP, plugins: [agentWorker({ entry: 'src/sw.ts' })] });
  await expect(building).rejects.toThrow(/sw\.ts does not exist.*relative to Vite's root/);
});

test('without the plugin or a URL, the page names both', async ({ open, site }) => {
  const app = await buildApp({ root: APP });
  onTestFinished(app.remove);
  site.mounts['/'] = app.dir;
  await (await open()).shows({ error: expect.stringMatching(/^ERR_WORKER_NOT_CONFIGURED: .*agentWorker\(\).*`url`/) });
});

test('on a server, starting the worker does nothing until it is called', async () => {
  serveAgent({ agent });
  const worker = startAgentWorker();
  expect(await worker.offlineReady).toBe(false);
  await expect(worker.fetch('/agent')).rejects.toMatchObject({ code: 'ERR_WORKER_UNSUPPORTED' });
  expect(() => agentListeners({ agent })).toThrow('use streamHandler()');
});
