import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);
const manifest = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));

/** Vite aliases from each public entry point to its source, so that the demo and the tests need no build. */
export const sourceAliases = Object.entries(manifest.exports)
  .filter(([, target]) => target.default)
  .map(([subpath, target]) => ({
    find: new RegExp(`^${manifest.name}${subpath.slice(1)}$`),
    replacement: fileURLToPath(new URL(target.default.replace('dist', 'src').replace(/js$/, 'ts'), root)),
  }));
