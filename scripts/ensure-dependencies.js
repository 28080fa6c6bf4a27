// Installs the dependencies of each package whose own are missing or older than its lockfile.
// Usage: node scripts/ensure-dependencies.js [folders] [npm flags]
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';

const flags = process.argv.slice(2).filter((argument) => argument.startsWith('-'));
const folders = process.argv.slice(2).filter((argument) => !flags.includes(argument));

for (const folder of folders.length > 0 ? folders : ['.']) {
  const changedAt = (file) => statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) continue;
  const { status } = spawnSync('npm', ['ci', '--include=dev', ...flags], {
    cwd: folder,
    stdio: 'inherit',
    shell: process.platform === 'win32',
    env: { ...process.env, DO_NOT_TRACK: '1', SCARF_ANALYTICS: 'false' },
  });
  if (status !== 0) process.exit(status ?? 1);
}
