import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { normalizePath } from 'vite';
import type { PrecacheList } from '../worker/precache.js';
import { PRECACHE_LIST, WORKER_FILE } from './bundle.js';

export interface PrecacheOutput {
  readonly outDir: string;
  readonly assetsDir: string;
  /** The worker, with `PRECACHE_LIST` where the list goes. */
  readonly code: string;
  /** Whether Vite has built or copied a file. A listing of the public folder would miss what is linked into it. */
  readonly isFromVite: (file: string) => boolean;
  readonly onDemand: readonly RegExp[];
  /** Anything older in `outDir` is left from another build. */
  readonly startedAt: number;
}

/** Source maps, and files that static hosts read but do not serve. One file that cannot be fetched fails an install. */
const LEFT_OUT =
  /(^|\/)(\.|web\.config$)|\.map$|^(_headers|_redirects|_routes\.json|_worker\.js(\/.*)?|CNAME|404\.html|staticwebapp\.config\.json)$/;

/** The workers that this process has written, by their paths. */
const written = new Map<string, { output: PrecacheOutput; script: string }>();

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => normalizePath(relative(folder, join(parentPath, name))));
}

/**
 * Writes the worker with its list now, and again as the process exits. Frameworks such as React Router and Astro write
 * their pages after Vite's last hook, and that is the one moment that they have in common.
 */
export function writePrecachingWorker(output: PrecacheOutput): void {
  const path = join(output.outDir, WORKER_FILE);
  const script = output.code.replace(PRECACHE_LIST, () => JSON.stringify(listOf(output)));
  writeFileSync(path, script);
  if (written.size === 0) process.once('exit', listAgain);
  written.set(path, { output, script });
}

function listAgain(): void {
  for (const [path, { output, script }] of written) {
    // A worker that has been moved or changed since is no longer ours to write.
    if (existsSync(path) && readFileSync(path, 'utf8') === script) writePrecachingWorker(output);
  }
}

/** The same files give the same list, so a build that changes nothing is no update. */
function listOf({ outDir, assetsDir, isFromVite, onDemand, startedAt }: PrecacheOutput): PrecacheList {
  // Only pages and assets, since a framework may also put a server's code here, which nobody can fetch.
  const isFromFramework = (file: string) =>
    (file.endsWith('.html') || file.startsWith(`${assetsDir}/`)) && statSync(join(outDir, file)).mtimeMs >= startedAt;
  // A host sends it in place of the original, and no page asks for it by name.
  const isCompressedCopy = (file: string) =>
    /\.(gz|br|zst)$/.test(file) && existsSync(join(outDir, file.replace(/\.\w+$/, '')));
  const listed = filesUnder(outDir)
    .filter((file) => !LEFT_OUT.test(file) && !isCompressedCopy(file) && (isFromVite(file) || isFromFramework(file)))
    .sort()
    .map((file) => ({
      url: `./${file.replace(/[%#?]/g, encodeURIComponent)}`,
      revision: hashOf(readFileSync(join(outDir, file))),
      group: onDemand.find((pattern) => file.search(pattern) >= 0)?.source,
    }));
  return { id: hashOf(JSON.stringify(listed)), files: listed };
}

function hashOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}
