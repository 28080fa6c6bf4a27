import { build } from 'esbuild';
import { sourceAliases } from '../../../../scripts/source-aliases.js';
import { reply } from '../../support/site.js';
import { APP } from './fixture.js';

const fromSource = {
  name: 'source-aliases',
  setup({ onResolve }) {
    for (const { find, replacement } of sourceAliases) onResolve({ filter: find }, () => ({ path: replacement }));
  },
};

/** A mount that serves this code, bundled as by someone without Vite. Its imports are relative to the fixture app. */
export async function bundled(contents, options = {}) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: APP },
    bundle: true,
    write: false,
    // The package's `sideEffects: false` also covers the fixture's files.
    ignoreAnnotations: true,
    define: { 'import.meta.env': '{}' },
    plugins: [fromSource],
    ...options,
  });
  return reply('text/javascript', outputFiles[0].text);
}
