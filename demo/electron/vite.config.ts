import { join } from 'node:path';
import { defineConfig } from 'vite';
import { sourceAliases } from '../../scripts/source-aliases.js';

const here = (path: string) => join(import.meta.dirname, path);

export default defineConfig({
  root: here('renderer'),
  resolve: { alias: sourceAliases },
  builder: {},
  environments: {
    client: { build: { outDir: here('dist/renderer'), emptyOutDir: true } },
    // The main process is one file with its dependencies in it, so the app needs no node_modules.
    ssr: {
      resolve: { noExternal: true },
      build: {
        outDir: here('dist/main'),
        emptyOutDir: true,
        rolldownOptions: { input: here('main/index.ts'), external: ['electron'] },
      },
    },
  },
});
