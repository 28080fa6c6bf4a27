import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { Plugin } from 'vite';
import { isListOf } from '../../shared/json.js';
import { assertKnownOptions } from '../../shared/option-checks.js';
import { bundleWorker, WORKER_FILE, type WorkerSource } from './bundle.js';
import { FAILURE_EVENT, serveWorker } from './dev.js';
import { writePrecachingWorker } from './precache-list.js';

export interface AgentWorkerPluginOptions {
  /** The module that calls `serveAgent`, relative to Vite's root. */
  readonly entry: string;
  /** Precaches the built app, so that it starts with its server gone. No effect in dev. Default: false. */
  readonly precache?: boolean | PrecacheOptions;
  /** Model runtimes that the worker may bundle, by package name. Any other stops the build. */
  readonly allowInWorker?: readonly string[];
}

export interface PrecacheOptions {
  /**
   * Each pattern names a group of built files, such as a model's runtime, that most visitors never need. A group is
   * precached only once a page has asked for one of its files, and from then on with every deploy.
   */
  readonly onDemand?: readonly RegExp[];
}

/** What `startAgentWorker` reads. Unlike a virtual module, it survives pre-bundling and means no harm without us. */
const SETTINGS = 'globalThis.agUiLocalPlugin';

/**
 * Builds and serves the agent's Service Worker, and tells `startAgentWorker` where it is.
 *
 * @example
 * export default { plugins: [agentWorker({ entry: 'src/sw.ts' })] };
 */
export function agentWorker(options: AgentWorkerPluginOptions): Plugin {
  assertOptions(options);
  const { entry, precache = false, allowInWorker = [] } = options;
  const { onDemand = [] } = typeof precache === 'object' ? precache : {};
  const startedAt = Date.now();
  let plugins: WorkerSource['plugins'];
  /** Undefined under Vitest and Storybook, which borrow an app's config for pages that are not the app. */
  let source: WorkerSource | undefined;
  let workerCode = '';

  return {
    name: 'agui-local:worker',
    applyToEnvironment: ({ config }) => config.consumer === 'client',
    config({ worker }) {
      plugins = worker?.plugins;
    },
    configResolved(app) {
      if (app.plugins.some(({ name }) => /^(vitest|storybook)\b/.test(name))) return;
      source = { entry: resolve(app.root, entry), app, plugins, allowInWorker };
      if (existsSync(source.entry)) return;
      throw new Error(`agentWorker: ${source.entry} does not exist. \`entry\` is relative to Vite's root.`);
    },
    configureServer(server) {
      if (source) serveWorker(server, source);
    },
    transform: {
      filter: { code: SETTINGS },
      handler(code) {
        if (source?.app.command !== 'serve') return undefined;
        const report = `(failure) => import.meta.hot?.send(${JSON.stringify(FAILURE_EVENT)}, failure)`;
        return withSettings(code, `url: ${JSON.stringify(source.app.base + WORKER_FILE)}, dev: { report: ${report} }`);
      },
    },
    renderChunk(code, { fileName }) {
      if (!source || !code.includes(SETTINGS)) return undefined;
      const { base } = source.app;
      if (base !== './') return withSettings(code, `url: ${JSON.stringify(base + WORKER_FILE)}`);
      // Only the chunk knows where the app is: its page can be at any depth.
      const path = posix.relative(posix.dirname(fileName), WORKER_FILE);
      return withSettings(code, `url: new URL(${JSON.stringify(path)}, import.meta.url).href`);
    },
    async generateBundle() {
      if (!source) return;
      const { code, sources } = await bundleWorker(source, !!precache);
      for (const file of sources) this.addWatchFile(file);
      if (precache) workerCode = code;
      else this.emitFile({ type: 'asset', fileName: WORKER_FILE, source: code });
    },
    // The files are final only once they are written.
    writeBundle: {
      order: 'post',
      handler({ dir = '' }, bundle) {
        if (!source || !precache) return;
        const { publicDir, build } = this.environment.config;
        const isFromVite = (file: string) =>
          file in bundle || (build.copyPublicDir && publicDir !== '' && existsSync(resolve(publicDir, file)));
        writePrecachingWorker({
          outDir: resolve(dir),
          assetsDir: build.assetsDir,
          code: workerCode,
          isFromVite,
          onDemand,
          startedAt,
        });
      },
    },
  };
}

/** Few type-check their Vite config, and a misspelt `precache` would show only once a user is offline. */
function assertOptions(options: AgentWorkerPluginOptions): void {
  if (typeof options?.entry !== 'string') {
    throw new TypeError("agentWorker needs the worker's module, as in agentWorker({ entry: 'src/sw.ts' }).");
  }
  assertKnownOptions('agentWorker', options, ['entry', 'precache', 'allowInWorker']);
  if (typeof options.precache !== 'object') return;
  assertKnownOptions('The `precache` of agentWorker', options.precache, ['onDemand']);
  const { onDemand = [] } = options.precache;
  if (!isListOf(onDemand, (pattern) => pattern instanceof RegExp)) {
    throw new TypeError('agentWorker: `precache.onDemand` is a list of regular expressions, such as `[/wllama/]`.');
  }
}

/** No line moves, so the source map still holds. */
function withSettings(code: string, fields: string): { code: string; map: null } {
  return { code: code.replaceAll(SETTINGS, () => `({ ${fields} })`), map: null };
}
