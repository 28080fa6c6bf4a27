import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('arguments, results and state are inferred', () => {
  const { status, stdout } = spawnSync(
    process.execPath,
    ['node_modules/typescript/bin/tsc', '-p', import.meta.dirname],
    { encoding: 'utf8' },
  );
  expect(stdout).toBe('');
  expect(status).toBe(0);
});
