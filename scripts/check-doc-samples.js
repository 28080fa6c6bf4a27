// Type-checks every TypeScript sample in the README, the docs and the doc comments, against the source.
// Usage: node scripts/check-doc-samples.js [pages]
// The packages in `PAGES_WITH_OWN_PACKAGES` must be installed: some samples import from theirs.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { docCommentSamples, UNDEFINED_NAME } from './doc-comment-samples.js';
import { samplesIn } from './doc-samples.js';
import { sourceAliases } from './source-aliases.js';

const PAGES_WITH_OWN_PACKAGES = {
  'ai-sdk.md': 'test/outside/use-chat',
  'other-clients.md': 'test/outside/stock-clients',
  'electron.md': 'demo/electron',
  'on-device.md': 'test/outside/on-device',
  'nextjs.md': 'test/outside/next',
};

const guides = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = process.argv.length > 2 ? process.argv.slice(2) : ['README.md', 'CHANGELOG.md', ...guides];
const paths = Object.fromEntries(
  sourceAliases.map(({ find, replacement }) => [find.source.replace(/[$^\\]/g, ''), [replacement]]),
);
// The tests install these under other names, to have two versions of each.
const PROVIDERS = resolve('test/providers/node_modules');
Object.assign(paths, {
  pg: [resolve('test/outside/postgres/node_modules/@types/pg/index.d.ts')],
  '@/*': ['./*'],
  ai: [`${PROVIDERS}/ai-v4`],
  '@ai-sdk/mcp': [`${PROVIDERS}/mcp-v4`],
  '@ai-sdk/mcp/mcp-stdio': [`${PROVIDERS}/mcp-v4/dist/mcp-stdio/index.d.ts`],
});

/** Prints the compiler's errors, apart from those that `excused` matches. */
function check(samples, folder, { options, excused } = {}) {
  const written = new Set();
  for (const { file, line, code } of samples) {
    const path = join(folder, written.has(file) ? join(dirname(file), `line-${line}-${basename(file)}`) : file);
    written.add(file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code);
  }
  const compilerOptions = {
    module: 'preserve',
    moduleDetection: 'force',
    allowImportingTsExtensions: true,
    types: ['node', 'vite/client'],
    paths,
    ...options,
  };
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: resolve('tsconfig.json'), compilerOptions, include: ['**/*', '.*/**/*'] }),
  );
  const command = ['node_modules/typescript/bin/tsc', '-p', folder, '--pretty', 'false'];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
  rmSync(folder, { recursive: true });
  const errors = (stdout + stderr).split('\n').filter((line) => line && !excused?.test(line));
  for (const error of errors) console.error(error);
  if (errors.length > 0 || (status !== 0 && !stdout)) process.exitCode = 1;
}

let checked = 0;
for (const page of pages) {
  const samples = samplesIn(readFileSync(page, 'utf8'));
  if (samples.length === 0) continue;
  check(samples, resolve(PAGES_WITH_OWN_PACKAGES[basename(page)] ?? '.', '.scratch/samples', basename(page)));
  checked += samples.length;
}
console.log(`Checked ${checked} samples in ${pages.length} pages.`);

if (process.argv.length === 2) {
  const examples = docCommentSamples();
  const options = { noImplicitReturns: false, noUnusedLocals: false, noUnusedParameters: false };
  check(examples, resolve('.scratch/samples/doc-comments'), { options, excused: UNDEFINED_NAME });
  console.log(`Checked ${examples.length} examples in doc comments.`);
}
