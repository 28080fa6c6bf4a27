import { readdirSync, readFileSync } from 'node:fs';
import { sourceAliases } from './source-aliases.js';

/** An example leaves its app's own names undefined. These are TypeScript's errors for such a name, and for untyped parameters. */
export const UNDEFINED_NAME = /error TS(2304|2552|2593|18004|7006|7031):/;

/** Each public name, with the import that brings it. */
function publicImports() {
  const imports = new Map([
    ['z', "import * as z from 'zod';"],
    ['screen', "import { screen } from '@testing-library/react';"],
    // In an example, `self` is a Service Worker.
    ['self', 'declare const self: { addEventListener(type: string, listener: (event: never) => void): void };'],
  ]);
  for (const { replacement } of sourceAliases.filter(({ replacement }) => replacement.endsWith('.ts'))) {
    const exports = readFileSync(replacement, 'utf8').matchAll(
      /^export (?:(type )?\{([^}]*)\}|(?:async )?function (\w+))/gm,
    );
    for (const [, kind = '', list, declared] of exports) {
      for (const [, ownKind = kind, name] of (list ?? declared).matchAll(/(type )?(\w+)\s*(?:,|$)/g)) {
        imports.set(name, `import { ${ownKind}${name} } from ${JSON.stringify(replacement)};`);
      }
    }
  }
  return imports;
}

/** The `@example` blocks of the source's doc comments, as modules that import the public names which they use. */
export function docCommentSamples() {
  const imports = publicImports();
  const sources = readdirSync('src', { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  return sources.flatMap((source) => {
    const text = readFileSync(`src/${source}`, 'utf8');
    return [...text.matchAll(/@example\n(.*?)\*\//gs)].map(({ 1: comment, index }) => {
      const example = comment.replace(/^ *\* ?/gm, '');
      const used = [...new Set(example.match(/\w+/g))].flatMap((name) => imports.get(name) ?? []);
      // Most examples are the body of a component or a function.
      const body = /^(export|declare) /m.test(example) ? example : `export async function example() {\n${example}\n}`;
      const line = text.slice(0, index).split('\n').length;
      return { file: `${source}-line-${line}.tsx`, line, code: [...used, body].join('\n') };
    });
  });
}
