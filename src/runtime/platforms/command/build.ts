import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { gzipSync } from 'node:zlib';
import { type Plugin, resolveConfig } from 'vite';
import { bundleWorker } from '../vite/bundle.js';
import type { ScriptGlobals } from '../worker-channel.js';
import { explainMissingModules, withoutServerModules } from './import-errors.js';
import type { CommandOptions } from './options.js';
import { outputPath, writeWhole } from './output.js';
import { publicDefines, warnOfPrivateVariables } from './public-env.js';

/** In every script that can serve an agent, however it is minified. */
const SERVES: keyof ScriptGlobals = 'agUiLocalServes';

/** The worker that the Vite plugin would build, if the options were the app's Vite config. */
export async function workerCode(options: CommandOptions, plugin?: Plugin): Promise<string> {
  const { entry, watch, base, mode, envPrefix, allowInWorker } = options;
  const app = await resolveConfig(
    {
      configFile: false,
      base,
      mode,
      envDir: false,
      envPrefix,
      define: publicDefines(options),
      resolve: { tsconfigPaths: true },
    },
    watch ? 'serve' : 'build',
    mode,
    watch ? 'development' : 'production',
  );
  const plugins = () => [plugin, withoutServerModules, explainMissingModules, warnOfPrivateVariables(options)];
  const { code } = await bundleWorker({ entry, app, plugins, allowInWorker }).catch((error) => {
    throw new Error(`The worker did not build. ${messageOf(error)}`);
  });
  return code;
}

/** The bundler's own message holds a stack for each error, which says nothing of the app. */
function messageOf(error: Error & { errors?: Error[] }): string {
  return stripVTControlCharacters((error.errors ?? [error]).map(({ message }) => message).join('\n'));
}

export async function build(options: CommandOptions): Promise<void> {
  const code = await workerCode(options);
  if (!code.includes(SERVES)) {
    throw new Error(`${relative('.', options.entry)} never calls serveAgent(). Name the module that does.`);
  }
  const path = outputPath(options.out);
  writeWhole(path, code);
  console.log(`[agui-local] Built ${path} (${Math.round(gzipSync(code).length / 1000)} kB gzipped).`);
}
