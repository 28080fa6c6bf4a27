import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, open as openFile, readdir, readFile, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished } from 'vitest';
import { manifest, userEnvironment, writeFiles } from '../../package/consumer.js';
import { temporaryFolder } from '../support/build.js';
import { reply } from '../support/site.js';
import { test as fixtureTest, WORKER } from './support/fixture.js';
import { installedProject } from './support/project.js';

const BIN = join('node_modules/agui-local', manifest.bin['agui-local']);
const OUT = `public${WORKER}`;
const saying = (words) => `export const words = [${words}].map(String).join(' ');`;
const FILES = {
  'package.json': '{}',
  'tsconfig.json': '{ /* As Next.js has it. */ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
  // Next.js takes this form, and Vite does not.
  'postcss.config.mjs': "export default { plugins: ['@tailwindcss/postcss'] };",
  'src/words.ts': saying("'first'"),
  'src/sw.ts': `import { defineAgent } from 'agui-local';
    import { serveAgent } from 'agui-local/worker';
    import { words } from '@/words';
    serveAgent({ agent: defineAgent({ name: 'words', run: (run) => run.text(words) }) });`,
};

const node = (cwd, args, env = {}) =>
  new Promise((resolve) => {
    execFile(process.execPath, args, { cwd, env: { ...userEnvironment, ...env } }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });

const test = fixtureTest.extend({
  installed: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const project = await installedProject();
      await use(project);
      await project.remove();
    },
    { scope: 'file' },
  ],
  /** An app with no Vite config. */
  async project({ installed }, use) {
    const { dir, remove } = await temporaryFolder();
    await symlink(join(installed.dir, 'node_modules'), join(dir, 'node_modules'), 'junction');
    await writeFiles(dir, FILES);
    await use({
      dir,
      write: (files) => writeFiles(dir, files),
      read: (file) => readFile(join(dir, file), 'utf8'),
      build: (args = [], env = {}) => node(dir, [BIN, 'build', 'src/sw.ts', ...args], env),
    });
    await remove();
  },
});

/** `prints` resolves once the command has printed a match after the one before. */
function watch({ dir }, ...args) {
  const child = spawn(process.execPath, [BIN, 'build', 'src/sw.ts', '--watch', ...args], {
    cwd: dir,
    env: userEnvironment,
  });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill());
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  return {
    exited,
    stop: () => child.kill() && exited,
    async prints(pattern) {
      await expect.poll(() => printed, { timeout: 45_000 }).toMatch(pattern);
      const { index, 0: match } = pattern.exec(printed);
      printed = printed.slice(index + match.length);
    },
  };
}

const AS_THE_GUIDE_SAYS = { url: WORKER, fallback: true };
const VITE_CONFIG = `import { agentWorker } from 'agui-local/vite';
  export default { plugins: [agentWorker({ entry: 'src/sw.ts' })], resolve: { tsconfigPaths: true }, css: { postcss: {} } };`;

test('the command and the plugin build the same bytes, for production and for development', async ({ project }) => {
  await project.write({
    'vite.config.mjs': VITE_CONFIG,
    'index.html': '',
    '.env': 'VITE_WORD=env',
    'src/words.ts': saying('import.meta.env.VITE_WORD, import.meta.env.MODE, process.env.NODE_ENV'),
    'plugin.mjs': `import { build, createServer } from 'vite';
      if (process.argv[2] === 'build') await build({ logLevel: 'error', publicDir: false });
      else {
        const server = await (await createServer({ logLevel: 'error', publicDir: false, server: { host: '127.0.0.1', port: 0 } })).listen();
        process.stdout.write(await (await fetch(new URL('${WORKER}', server.resolvedUrls.local[0]))).text());
        await server.close();
      }`,
  });
  expect(await project.build()).toEqual({ status: 0, stdout: expect.stringMatching(/Built.*\d+ kB/), stderr: '' });
  await node(project.dir, ['plugin.mjs', 'build']);
  expect((await project.read(OUT)) === (await project.read(`dist${WORKER}`))).toBe(true);

  await watch(project).prints(/Built/);
  const served = spawn(process.execPath, ['plugin.mjs'], { cwd: project.dir, env: userEnvironment });
  expect((await project.read(OUT)) === Buffer.concat(await served.stdout.toArray()).toString()).toBe(true);
});

test('under a base path, the worker has public variables and no secret, in the page too', async ({
  project,
  app,
  site,
  open,
  context,
}) => {
  await project.write({
    '.env': 'NEXT_PUBLIC_A=env\nKEY=secret-of-file\nVITE_E=vite',
    '.env.production': 'NEXT_PUBLIC_B=mode\nNEXT_PUBLIC_C=mode',
    '.env.local': 'NEXT_PUBLIC_B=local\nNEXT_PUBLIC_C=local',
    '.env.production.local': 'NEXT_PUBLIC_C=mode-local',
    'src/words.ts': `${saying(`...[process.env.NEXT_PUBLIC_A, process.env.NEXT_PUBLIC_B, process.env.NEXT_PUBLIC_C],
      process.env.NEXT_PUBLIC_D, import.meta.env.VITE_E, import.meta.env.BASE_URL, process.env.KEY, import.meta.env.TOKEN`)}
      self.all = [process.env, import.meta.env];`,
  });
  const { stderr } = await project.build(['--base', '/shop/'], { NEXT_PUBLIC_D: 'shell', TOKEN: 'secret-of-shell' });
  expect(stderr.match(/src\/words.ts reads \w+/g)).toEqual(['src/words.ts reads KEY', 'src/words.ts reads TOKEN']);
  const code = await project.read(OUT);
  expect(code.includes('secret-of')).toBe(false);

  Object.assign(site.mounts, { '/shop/': app.dir, [`/shop${WORKER}`]: reply('text/javascript', code) });
  const worker = { url: `/shop${WORKER}`, fallback: true };
  for (const host of ['worker', 'page']) {
    const tab = await open('/shop/', { worker, url: '/shop/agent', thread: host, say: 'hi' });
    await tab.answers('env local mode-local shell vite /shop/ undefined undefined');
    expect(await tab.host()).toBe(host);
    await context.addInitScript(() => delete Navigator.prototype.serviceWorker);
  }
});

test('the flags choose the file, the mode and the prefix, and a reader of the old file gets all of it', async ({
  project,
}) => {
  await project.write({
    'static/sw.js': 'the old worker',
    '.env.staging': 'PUBLIC_A=shown-value\nNEXT_PUBLIC_B=hidden-value',
    'src/words.ts': saying('process.env.PUBLIC_A, process.env.NEXT_PUBLIC_B'),
  });
  const reader = await openFile(join(project.dir, 'static/sw.js'));
  onTestFinished(() => reader.close());
  await project.build(['--out', 'static/sw.js', '--mode', 'staging', '--env-prefix', 'PUBLIC_']);
  expect((await project.read('static/sw.js')).match(/(shown|hidden)-value/g)).toEqual(['shown-value']);
  expect(await reader.readFile('utf8')).toBe('the old worker');
  expect(await readdir(join(project.dir, 'static'))).toEqual(['sw.js']);
});

test.for([
  ['a byte-order mark and CRLF', { '.env': '\uFEFFNEXT_PUBLIC_A=one\r\nKEY=secret\r\n' }, 'one'],
  ['a line that sets nothing', { '.env': 'NEXT_PUBLIC_FLAG\nKEY=secret\nsome words\nNEXT_PUBLIC_A=one' }, 'one'],
  ['a folder beside it', { '.env/pyvenv.cfg': '', '.env.local': 'NEXT_PUBLIC_A=one' }, 'one'],
  ['a colon', { '.env': 'NEXT_PUBLIC_A: one\nKEY=secret' }, 'one'],
  ['quotes and comments', { '.env': '# NEXT_PUBLIC_A=no\nexport NEXT_PUBLIC_A = "a #\\n1" # b' }, 'a #\n1'],
  ['a value of many lines', { '.env': "NEXT_PUBLIC_A=one # b\nKEY='a\nNEXT_PUBLIC_A=secret\n'" }, 'one'],
  ['an empty value', { '.env': 'NEXT_PUBLIC_A= \nKEY=secret' }, ''],
  ['a variable of a lower file', { '.env.local': 'NEXT_PUBLIC_A=$AT/api', '.env.production': 'AT=at' }, '/api'],
  ['a variable of a later line', { '.env': 'NEXT_PUBLIC_A=$B/api\nB=$C\nC=c' }, 'c/api'],
  [
    'a variable that .env.local overrides',
    { '.env.local': 'AT=local', '.env.production': 'AT=mode\nNEXT_PUBLIC_A=$AT' },
    'local',
  ],
  ['defaults and an escape', { '.env': `B=b\nE=\nNEXT_PUBLIC_A=\${NO:-x},\${E:-y},\\$B,\${B}` }, 'x,y,$B,b'],
])('a .env file with %s is read as Next.js reads it', async ([, files, value], { project }) => {
  const words = "export const words = JSON.stringify(import.meta.env); console.log('A', process.env.NEXT_PUBLIC_A);";
  await project.write({ ...files, 'src/words.ts': words });
  expect(await project.build()).toMatchObject({ status: 0, stderr: '' });
  const code = await project.read(OUT);
  expect(runInNewContext(/console\.log\(.A.,(.*?)\)/s.exec(code)[1])).toBe(value);
  expect(/[=:"'`]secret["'`\n]/.test(code)).toBe(false);
});

test("a VITE_ variable follows Vite's order, and can refer to any file", async ({ project }) => {
  await project.write({
    '.env': 'AT=at',
    '.env.local': 'VITE_A=local',
    '.env.production': 'VITE_A=$AT/mode',
    'src/words.ts': saying('import.meta.env.VITE_A'),
  });
  await project.build();
  expect((await project.read(OUT)).includes('at/mode')).toBe(true);
});

test('a variable that refers to itself stops the build, and its file is named', async ({ project }) => {
  await project.write({ '.env.local': 'NEXT_PUBLIC_A=$NEXT_PUBLIC_A/api' });
  expect(await project.build()).toMatchObject({ status: 1, stderr: expect.stringMatching(/\.env\.local.*itself/) });
});

const RUNTIME = {
  'src/node_modules/@mlc-ai/web-llm/index.js': 'export const words = String(Math.random());',
  'src/words.ts': "export { words } from '@mlc-ai/web-llm';",
};

test.for([
  ['a syntax error', { 'src/words.ts': 'export const words = ;' }, /Unexpected token.*src\/words\.ts:1:22/s],
  ['a missing package', { 'src/words.ts': "export * from 'absent';" }, /src\/words\.ts imports 'absent'.*install/],
  ['a missing alias', { 'tsconfig.json': '{}' }, /src\/sw\.ts imports '@\/words'.*`paths`/],
  ['a server module', { 'src/words.ts': `import 'server-only'; ${saying('')}` }, /words\.ts is marked 'server-only'/],
  ['a model runtime', RUNTIME, /would bundle @mlc-ai\/web-llm.*lendModel.*--allow-in-worker @mlc-ai\/web-llm/],
  ['an entry with no agent', { 'src/sw.ts': 'console.log(1);' }, /sw\.ts never calls serveAgent/],
])('%s fails the build without a stack, and leaves the file as it was', async ([, files, message], { project }) => {
  await project.write({ ...files, [OUT]: 'the old worker' });
  const { status, stderr } = await project.build();
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(await project.read(OUT)).toBe('the old worker');
});

test('a model runtime can be allowed', async ({ project }) => {
  await project.write(RUNTIME);
  expect(await project.build(['--allow-in-worker', '@mlc-ai/web-llm'])).toMatchObject({ status: 0 });
});

test.for([
  ['', /only command is `build`.*Usage/s],
  ['build', /Name one entry/],
  ['build sw.ts', /no file .*sw\.ts/],
  ['build src/sw.ts --outfile x', /Unknown option '--outfile'\.\n\nUsage/],
  ['build src/sw.ts --env-prefix=', /every secret public/],
  ['build src/sw.ts --base shop', /such as \/shop\//],
  ['build src/sw.ts --out src/sw.ts', /would overwrite the entry/],
  ['build src/sw.ts --out package.json', /Cannot write .*Give --out a folder/],
  ['build src/sw.ts -- next build', /needs --watch/],
  ['build src/sw.ts --watch -- ./absent', /Cannot start \.\/absent/],
])('`agui-local %s` says what is wrong', async ([line, message], { project }) => {
  const { status, stderr } = await node(project.dir, [BIN, ...line.split(' ').filter(Boolean)]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test('without Vite 8 the command says what to install, and still gives help', async ({ project, installed }) => {
  const { dir } = project;
  await rm(join(dir, 'node_modules'));
  await cp(join(installed.dir, 'node_modules/agui-local'), join(dir, 'node_modules/agui-local'), { recursive: true });
  expect(await node(dir, [BIN, '--help'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Usage/) });
  expect((await project.build()).stderr).toMatch(/Vite is not installed.*npm install --save-dev vite@8/);
  await project.write({ 'node_modules/vite/index.js': "exports.version = '7.1.0';" });
  expect((await project.build()).stderr).toMatch(/Vite 7\.1\.0 is too old.*vite@8/);
});

test('while it watches, the next message meets the last edit or its error, with no reload', async ({
  project,
  site,
  open,
}) => {
  const command = watch(project);
  await command.prints(/Built/);
  site.mounts[WORKER] = async (...exchange) => reply('text/javascript', await project.read(OUT))(...exchange);
  const tab = await open('/', { worker: AS_THE_GUIDE_SAYS, say: 'hi' });
  await tab.answers('first');
  const edit = async (file, text, printed) => {
    // As many editors save.
    await project.write({ '.draft': text });
    await rename(join(project.dir, '.draft'), join(project.dir, file));
    await command.prints(printed);
  };
  const failure = () =>
    tab.page.evaluate(() => window.worker.fetch('/agent').catch(({ code, message }) => `${code} ${message}`));

  await edit('src/words.ts', saying("'second'"), /Built/);
  await tab.say('hi');
  await tab.answers('second');

  await edit('src/words.ts', 'export const words = ;', /Unexpected token.*No agent answers/s);
  expect(await failure()).toMatch(/^ERR_WORKER_FAILED .*Unexpected token.*words\.ts/s);
  await edit('src/words.ts', `${saying('')} throw new RangeError('no words');`, /Built/);
  expect(await failure()).toMatch(/^ERR_WORKER_FAILED .*RangeError: no words/);

  await edit('src/words.ts', saying('process.env.NEXT_PUBLIC_WORD'), /Built/);
  await edit('.env.local', 'NEXT_PUBLIC_WORD=third', /Built/);
  await tab.say('hi');
  await tab.answers('third');
  expect(await tab.host()).toBe('worker');

  await command.stop();
  expect(await readdir(join(project.dir, 'public'))).toEqual([]);
});

test('a watch that starts broken is mended by a new alias and a new file, and spares a later build', async ({
  project,
}) => {
  await project.write({ 'src/words.ts': "export * from '~/deep/words';" });
  const command = watch(project);
  await command.prints(/imports '~\/deep\/words'/);
  await project.write({ 'tsconfig.json': FILES['tsconfig.json'].replace('"@/*"', '"~/*": ["./lib/*"], "@/*"') });
  await mkdir(join(project.dir, 'lib/deep'), { recursive: true });
  await project.write({ 'lib/deep/words.ts': saying("'mended'") });
  await command.prints(/Built/);
  expect((await project.read(OUT)).includes('mended')).toBe(true);

  await project.build();
  await command.stop();
  expect(existsSync(join(project.dir, OUT))).toBe(true);
});

test('a dev server starts after the first build, and each ends with the other', async ({ project }) => {
  const ending = `console.log('found', fs.existsSync('${OUT}'), process.env.NODE_ENV); process.exitCode = 3;`;
  const first = watch(project, '--', process.execPath, '-e', ending);
  await first.prints(/found.*true.*undefined/);
  expect(await first.exited).toEqual([3, null]);

  const lasting = `process.on('SIGTERM', () => process.exit(4)); setTimeout(() => {}, 60_000); console.log('up');`;
  const second = watch(project, '--', process.execPath, '-e', lasting);
  await second.prints(/^up/m);
  expect(await second.stop()).toEqual([4, null]);
});
