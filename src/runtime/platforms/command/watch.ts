import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { constants } from 'node:os';
import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Plugin } from 'vite';
import { scriptThatThrows } from '../vite/dev.js';
import { workerCode } from './build.js';
import { envFiles } from './env-files.js';
import { FileStamps } from './file-stamps.js';
import type { CommandOptions } from './options.js';
import { holds, outputPath, writeWhole } from './output.js';

const POLL_MS = 200;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface DevBuild {
  readonly code: string;
  readonly error?: Error;
  isStale(): boolean;
}

export async function watch(options: CommandOptions): Promise<never> {
  // Vite sets NODE_ENV and more, which are not for the dev server to inherit.
  const env = { ...process.env };
  const path = outputPath(options.out);
  let build = await buildForDev(options);
  publish(path, build);

  // It holds the app's source, so it must not be left where a deploy would take it. A later build's file stays.
  process.on('exit', () => holds(path, build.code) && rmSync(path));
  const [program, ...args] = options.devServer;
  if (program) runAlongside(program, args, env);
  else for (const signal of SIGNALS) process.on(signal, () => process.exit(0));

  for (;;) {
    while (!build.isStale()) await sleep(POLL_MS);
    const previous = build;
    build = await buildForDev(options);
    if (build.code !== previous.code || !holds(path, build.code)) publish(path, build);
  }
}

/** A build that fails gives a script too, which takes the old agent's place and tells the page why. */
async function buildForDev(options: CommandOptions): Promise<DevBuild> {
  const sources = new FileStamps();
  const folders = new FileStamps();
  for (const file of [options.entry, 'tsconfig.json', 'package.json', ...envFiles(options.mode)]) sources.add(file);
  folders.addFolders('.');
  const stampSources: Plugin = {
    name: 'agui-local:stamp-sources',
    enforce: 'pre',
    load(id) {
      if (isAbsolute(id)) sources.add(id.replace(/\?.*/, ''));
    },
  };
  return workerCode(options, stampSources).then(
    (code) => ({ code, isStale: () => sources.hasChanged() }),
    // The fix may be a file that does not exist yet.
    (error) => ({ code: scriptThatThrows(error), error, isStale: () => sources.hasChanged() || folders.hasChanged() }),
  );
}

function publish(path: string, { code, error }: DevBuild): void {
  writeWhole(path, code);
  if (error) console.error(`[agui-local] ${error.message}\nNo agent answers until this is fixed.`);
  else console.log(`[agui-local] Built ${path} for development. Watching for edits.`);
}

/** Each of the two processes ends with the other. */
function runAlongside(program: string, args: string[], env: NodeJS.ProcessEnv): void {
  // On Windows, a package's command is a script for the shell.
  const child = spawn(program, args, { env, stdio: 'inherit', shell: process.platform === 'win32' });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  process.on('exit', () => child.kill());
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
  child.on('error', ({ message }) => {
    console.error(`[agui-local] Cannot start ${program}. Install it, and run this from an npm script. ${message}`);
    process.exit(1);
  });
}
