import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { normalizePath } from 'vite';
import type { PrecachedFile } from './precache.js';

/** Source maps, and files that static hosts read but do not serve. One file that cannot be fetched fails an install. */
const LEFT_OUT = /(^|\/)\.|\.map$|^(_headers|_redirects|_routes\.json|_worker\.js|CNAME|404\.html)$/;

export async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => normalizePath(relative(folder, join(parentPath, name))));
}

/** The same files give the same list, so a build that changes nothing is no update. */
export async function precacheList(outDir: string, files: string[]): Promise<PrecachedFile[]> {
  const listed: PrecachedFile[] = [];
  for (const file of [...new Set(files)].sort()) {
    if (LEFT_OUT.test(file)) continue;
    const hash = createHash('sha256').update(await readFile(join(outDir, file)));
    listed.push({ url: `./${file.replace(/[%#?]/g, encodeURIComponent)}`, revision: hash.digest('hex').slice(0, 16) });
  }
  return listed;
}
