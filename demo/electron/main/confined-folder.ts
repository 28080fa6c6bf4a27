import { constants } from 'node:fs';
import { lstat, open, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { ToolError } from 'agui-local';

const MAX_READ_BYTES = 100_000;

/**
 * Files under `root`, which must be a real path. Each path is resolved when it is used, not when it is approved.
 * A link is followed only to something that exists inside the folder.
 */
export function confinedFolder(root: string) {
  const isInside = (path: string) => join(path, sep).startsWith(join(root, sep));

  /** The refusal is the same whether or not the path exists outside, so it tells nothing of the rest of the disk. */
  async function existing(path: string, given = path): Promise<string> {
    const named = resolve(root, path);
    const real = isInside(named) && (await realpath(named).catch(() => undefined));
    if (!real || !isInside(real)) throw new ToolError(`${given} is not in the chosen folder.`);
    return real;
  }

  async function list(path: string): Promise<string[]> {
    const folder = await existing(path);
    if (!(await lstat(folder)).isDirectory()) throw new ToolError(`${path} is not a folder.`);
    const entries = await readdir(folder, { withFileTypes: true });
    return entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
  }

  async function read(path: string): Promise<string> {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const file = await open(await existing(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const stats = await file.stat();
      if (!stats.isFile()) throw new ToolError(`${path} is not a file.`);
      if (stats.size > MAX_READ_BYTES) throw new ToolError(`${path} is larger than ${MAX_READ_BYTES} bytes.`);
      return await file.readFile('utf8');
    } finally {
      await file.close();
    }
  }

  async function write(path: string, text: string): Promise<void> {
    const named = resolve(root, path);
    const target = join(await existing(dirname(named), path), basename(named));
    const present = await lstat(target).catch(() => undefined);
    // The person approved this name, not whatever a link of that name points to.
    if (present && !present.isFile()) throw new ToolError(`${path} is a link or a folder, not a file.`);

    // A rename never writes through a link, hard or symbolic, and never leaves half a file.
    const draft = join(dirname(target), `.${crypto.randomUUID()}.tmp`);
    try {
      await writeFile(draft, text, { flag: 'wx', mode: present?.mode, flush: true });
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  }

  return { list, read, write };
}
