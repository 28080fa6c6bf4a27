import { readFileSync, statSync } from 'node:fs';
// Vite's reader loses a variable that follows a byte-order mark or a line with no `=`.
import nextEnv from '@next/env';

type Env = Record<string, string | undefined>;

export const envFiles = (mode: string): string[] => ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`];

/** Next.js puts .env.local above the mode's file, and a file can refer only to the variables of those above it. */
export const envForNext = (mode: string): Env =>
  readEnv([[`.env.${mode}.local`], ['.env.local'], [`.env.${mode}`], ['.env']]);

/** Vite joins all the files before it expands their references. */
export const envForVite = (mode: string): Env => readEnv([envFiles(mode)]);

// A Python environment is often a folder named .env.
const exists = (file: string) => statSync(file, { throwIfNoEntry: false })?.isDirectory() === false;

const LOG = {
  info: console.info,
  error(message: string, cause: unknown) {
    throw new Error(`${message}. Check that no variable there refers to itself.`, { cause });
  },
};

/** Each group is read as one file. The shell's variables win, and then those of the earlier group. */
function readEnv(groups: readonly (readonly string[])[]): Env {
  const files = groups.map((group) => {
    const paths = group.filter(exists);
    return { path: paths.join(' and '), contents: paths.map((path) => readFileSync(path, 'utf8')).join('\n'), env: {} };
  });
  const shell = process.env;
  // The reader writes to `process.env`, which the next build would inherit.
  process.env = { ...shell };
  try {
    nextEnv.processEnv(files, '', LOG, true);
    return process.env;
  } finally {
    process.env = shell;
  }
}
