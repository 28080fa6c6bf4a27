// A host in a process of its own. Its gated tool writes a line to a file, and for a `hang` message never returns.
import { appendFileSync } from 'node:fs';
import { defineAgent, defineTool, localThreads, streamHandler } from 'agui-local';
import { sqliteSessions } from 'agui-local/storage';
import * as z from 'zod';

const [driver, databasePath, ledgerPath, leaseMs] = process.argv.slice(2);
const Driver = require(driver);

const pay = defineTool({
  name: 'pay',
  description: 'Pay.',
  input: z.object({ hangs: z.boolean() }),
  needsApproval: true,
  async execute({ hangs }, { thread }) {
    appendFileSync(ledgerPath, `${thread.threadId}\n`);
    await new Promise((resolve) => hangs || setTimeout(resolve, 10));
    return 'paid';
  },
});

const handler = streamHandler({
  agent: defineAgent({ name: 'payer', run: (run) => run.call(pay, { hangs: run.input === 'hang' }) }),
  threads: localThreads(),
  sessions: sqliteSessions(new Driver(databasePath), { leaseMs: Number(leaseMs) }),
  onError() {},
});

process.on('message', async (body) => {
  const headers = { 'content-type': 'application/json' };
  const response = await handler(new Request('http://localhost/', { method: 'POST', headers, body }));
  process.send({ status: response.status, text: await response.text() });
});
process.send('ready');
