import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sourceAliases } from '../../scripts/source-aliases.js';
import { readRun } from '../support/events.js';
import { approval, user } from '../support/host.js';
import { sqliteFile } from './sqlite-drivers.js';

const fromSource = {
  name: 'source',
  setup(bundler) {
    for (const { find, replacement } of sourceAliases)
      bundler.onResolve({ filter: find }, () => ({ path: replacement }));
  },
};
const entryPoints = [fileURLToPath(new URL('host-process.ts', import.meta.url))];
const bundle = await build({ entryPoints, bundle: true, platform: 'node', write: false, plugins: [fromSource] });
const driver = createRequire(new URL('../sqlite/', import.meta.url)).resolve('better-sqlite3');

async function twoProcesses(leaseMs) {
  const { dir, path } = sqliteFile();
  const [script, ledger] = [join(dir, 'host.cjs'), join(dir, 'ledger')];
  writeFileSync(script, bundle.outputFiles[0].text);
  writeFileSync(ledger, '');

  async function start() {
    const child = fork(script, [driver, path, ledger, String(leaseMs)], { execArgv: [] });
    const exited = once(child, 'exit');
    async function kill() {
      child.kill('SIGKILL');
      await exited;
    }
    onTestFinished(kill);
    await once(child, 'message');
    async function post(body) {
      child.send(JSON.stringify({ threadId: 't-1', ...body }));
      const [{ status, text }] = await once(child, 'message');
      return new Response(text, { status });
    }
    return { kill, post, run: (input) => post({ runId: crypto.randomUUID(), messages: [], ...input }) };
  }
  const hosts = await Promise.all([start(), start()]);
  return { hosts, payments: () => readFileSync(ledger, 'utf8').split('\n').slice(0, -1) };
}

test.each([
  ['their leases hold', 5000],
  ['their leases run out at once', 1],
])('two processes that get one approval together never pay twice when %s', async (_, leaseMs) => {
  const { hosts, payments } = await twoProcesses(leaseMs);
  const threadIds = Array.from({ length: 10 }, (_, n) => `t-${n}`);
  for (const threadId of threadIds) {
    const paused = await readRun(await hosts[0].run({ threadId, messages: [user('pay')] }));
    await Promise.all(hosts.map((host) => host.run({ threadId, resume: [approval(paused.interrupts[0])] })));
  }
  if (leaseMs > 1) expect(payments()).toEqual(threadIds);
  expect(payments()).toEqual([...new Set(payments())]);
  expect(payments().length).toBeGreaterThan(0);
});

test('a tool whose process is killed is not run again by the other', async () => {
  const { hosts, payments } = await twoProcesses(1500);
  const [doomed, survivor] = hosts;
  const paused = await readRun(await survivor.run({ messages: [user('hang')] }));
  const approving = { runId: 'r-2', resume: [approval(paused.interrupts[0])] };
  void doomed.run(approving);
  await vi.waitFor(() => expect(payments()).toEqual(['t-1']), 10_000);
  await doomed.kill();

  // The load follows the run until the dead holder's lease has run out.
  const loaded = await readRun(await survivor.post({ agUiLocal: 1, op: 'load' }));
  expect(loaded.error.code).toMatch(/^ERR_(HOST_LOST|RUN_INTERRUPTED)$/);
  const continued = await readRun(await survivor.run(approving));
  expect(continued.results).toMatchObject([{ error: { kind: 'outcome-unknown' } }]);
  expect(continued.outcome).toBe('success');
  expect(payments()).toEqual(['t-1']);
});
