import { relative } from 'node:path';
import { normalizePath, type Plugin } from 'vite';
import { envForNext, envForVite } from './env-files.js';
import type { CommandOptions } from './options.js';

/** Replacements for the variables that have a public prefix, under both names by which frameworks offer them. */
export function publicDefines({ mode, envPrefix }: CommandOptions): Record<string, string> {
  // The worker must see the value that the page sees.
  const forVite = envForVite(mode);
  const forNext = envForNext(mode);
  return Object.fromEntries(
    Object.keys(forVite)
      .filter((name) => /^\w+$/.test(name) && envPrefix.some((prefix) => name.startsWith(prefix)))
      .flatMap((name) => {
        const value = JSON.stringify((name.startsWith('NEXT_PUBLIC_') ? forNext : forVite)[name]);
        return [`process.env.${name}`, `import.meta.env.${name}`].map((key) => [key, value]);
      }),
  );
}

const VARIABLE = /\b(?:process|import\.meta)\.env\.(\w+)/g;
const BUILT_IN = ['NODE_ENV', 'MODE', 'BASE_URL', 'DEV', 'PROD', 'SSR'];

/** Says why a variable that works on the server is undefined in the worker. */
export function warnOfPrivateVariables({ envPrefix }: CommandOptions): Plugin {
  return {
    name: 'agui-local:private-variables',
    enforce: 'pre',
    transform: {
      filter: { id: { exclude: /\/node_modules\// }, code: '.env.' },
      handler(code, id) {
        for (const name of new Set([...code.matchAll(VARIABLE)].map(([, name = '']) => name))) {
          if (BUILT_IN.includes(name) || envPrefix.some((prefix) => name.startsWith(prefix))) continue;
          console.warn(
            `[agui-local] ${normalizePath(relative('.', id))} reads ${name}, which is undefined in the worker. ` +
              `If any visitor may see it, start its name with ${envPrefix.join(' or ')}. A secret belongs on a server.`,
          );
        }
      },
    },
  };
}
