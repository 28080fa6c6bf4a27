import { fileURLToPath } from 'node:url';
import { build, normalizePath, type Plugin, type ResolvedConfig, type Rolldown, type UserConfig } from 'vite';
import type { PrecachedFile } from './precache.js';
import { withoutProtobuf, withoutUnusedSchemas } from './vite-trimming.js';

export const WORKER_FILE = 'agui-local-worker.js';

export interface WorkerSource {
  /** An absolute path. */
  readonly entry: string;
  readonly app: ResolvedConfig;
  readonly plugins: NonNullable<UserConfig['worker']>['plugins'];
}

export interface WorkerBundle {
  readonly code: string;
  /** Every file that went into it. */
  readonly sources: readonly string[];
}

/** Builds one classic script, in dev too: a Service Worker cannot `import()`, and is updated by its bytes. */
export async function bundleWorker(source: WorkerSource, precached?: PrecachedFile[]): Promise<WorkerBundle> {
  const { entry, app, plugins } = source;
  const { alias, conditions, dedupe, extensions, mainFields, preserveSymlinks, tsconfigPaths } = app.resolve;
  const isDev = app.command === 'serve';
  const sources: string[] = [];
  const listSources: Plugin = {
    name: 'agui-local:sources',
    buildEnd() {
      sources.push(...[...this.getModuleIds()].map((id) => normalizePath(id.replace(/\?.*/, ''))));
    },
  };
  const [result] = (await build({
    configFile: false,
    root: app.root,
    base: app.base,
    mode: app.mode,
    envDir: app.envDir,
    envPrefix: app.envPrefix,
    publicDir: false,
    logLevel: app.logLevel === 'silent' ? 'silent' : 'warn',
    resolve: { alias, conditions, dedupe, extensions, mainFields, preserveSymlinks, tsconfigPaths },
    // Library mode inlines every import, but leaves these two for a later bundler.
    define: {
      'process.env.NODE_ENV': JSON.stringify(app.isProduction ? 'production' : 'development'),
      'import.meta.url': 'self.location.href',
      ...app.define,
    },
    plugins: [plugins?.(), withoutProtobuf, withoutUnusedSchemas, precached && appendPrecache(precached), listSources],
    build: {
      write: false,
      lib: { entry, formats: ['iife'], name: 'agUiLocalWorker' },
      target: app.build.target,
      minify: !isDev && app.build.minify,
      sourcemap: isDev && 'inline',
    },
  })) as [Rolldown.RolldownOutput];
  return { code: result.output[0].code, sources };
}

function appendPrecache(files: PrecachedFile[]): Plugin {
  return {
    name: 'agui-local:precache',
    async transform(code, id) {
      if (!this.getModuleInfo(id)?.isEntry) return undefined;
      const precache = await this.resolve('./precache.js', fileURLToPath(import.meta.url));
      const call = `import { precacheApp as __precacheApp } from ${JSON.stringify(precache?.id)};
__precacheApp(${JSON.stringify(files)});`;
      return { code: `${code}\n${call}`, map: null };
    },
  };
}
