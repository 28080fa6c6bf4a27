// Reads .env files as Next.js does. Vite's reader loses a variable that follows a byte-order mark or a line with no `=`.
import { readFileSync, statSync } from 'node:fs';

/** A name, and then a value in quotes, which may span lines, or else the line up to a comment. */
const SETTING =
  /^[^\S\n]*(?:export +)?([\w.-]+)(?:[ \t]*=|: )[ \t]*(?:(["'`])((?:\\\2|(?!\2)[\s\S])*)\2[ \t]*(?:#.*)?$|([^#\n]*))/gm;
/** `\$`, `$NAME` or `${NAME}`, which may have a default after `:-` or a replacement after `:+`. */
const REFERENCE = /\\\$|\$([a-z_]\w*)|\$\{(\w+)(?::?([-+])((?:[^{}]|\{[^{}]*\})*))?\}/gi;

/** The variables of the shell and of these files. The shell's win, and then those of the later file. */
export function readEnv(files: readonly string[]): Record<string, string | undefined> {
  const written = new Map(files.flatMap(settingsIn));

  function lookUp(name: string, within: readonly string[]): string | undefined {
    const text = within.includes(name) ? undefined : written.get(name);
    return process.env[name] ?? (text && expand(text, [...within, name]));
  }

  function expand(text: string, within: readonly string[]): string {
    return text.replace(REFERENCE, (_reference, bare, name = bare, sign, other = '') => {
      if (!name) return '$';
      const value = lookUp(name, within);
      if (sign === '+') return value ? expand(other, within) : '';
      return value || expand(other, within);
    });
  }

  return { ...Object.fromEntries([...written.keys()].map((name) => [name, lookUp(name, [])])), ...process.env };
}

function settingsIn(file: string): [name: string, value: string][] {
  // A Python environment is often a folder named .env.
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() !== false) return [];
  const text = readFileSync(file, 'utf8').replace(/\r\n?/g, '\n');
  return [...text.matchAll(SETTING)].map(([, name = '', quote, quoted, bare = '']) => {
    const value = quoted ?? bare.trim();
    return [name, quote === '"' ? value.replaceAll('\\n', '\n').replaceAll('\\r', '\r') : value];
  });
}
