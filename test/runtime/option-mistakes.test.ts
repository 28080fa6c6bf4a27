import { agentRunner, agUi, callbackApproval, localThreads } from 'agui-local';
import { uiMessageStream } from 'agui-local/ai-sdk';
import { memorySessions } from 'agui-local/storage';
import { startTestAgent } from 'agui-local/testing';
import { agentWorker } from 'agui-local/vite';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { testHost } from '../support/host.js';
import { shop } from '../support/shop.js';

const { agent } = shop();
const nobody = () => false;
const handlerWith = (options) => testHost({ agent, ...options }).handler;

const HOST_MISTAKES = [
  [{ approval: callbackApproval(nobody) }, 'unknown option `approval`. Its options are agent, '],
  [{ redact: { fields: ['card'] } }, 'unknown option `redact`'],
  [{ approvals: nobody }, 'callbackApproval(decide)'],
  [{ interrupts: { ttl: 1000 } }, 'unknown option `ttl`. Its options are ttlMs.'],
  [{ interrupts: 1000 }, '`interrupts` must be { ttlMs }'],
  [{ prices: { big: { input: 3 } } }, 'The price of "big" must be { input, output }'],
  [{ prices: { input: 3, output: 15 } }, 'The price of "input" must be'],
  [{ prices: { big: { input: 3, output: 15, cached: 1 } } }, 'unknown option `cached`'],
  [{ sessions: memorySessions }, 'such as memorySessions()'],
];

test.each([
  ...HOST_MISTAKES,
  [{ threads: localThreads }, '`threads` must be localThreads()'],
  [{ threads: { verify: nobody } }, 'verifiedThreads({ verify })'],
  [{ maxBodyBytes: '1mb' }, '`maxBodyBytes` of the handler must be a number above 0'],
  [{ allowedHosts: 'app.test' }, "a list such as ['example.com']"],
  [{ allowedHosts: ['https://app.test'] }, "a list such as ['example.com']"],
  [{ allowedOrigins: ['app.test'] }, "['https://example.com'], with no path"],
  [{ allowedOrigins: ['https://app.test/'] }, 'with no path'],
  [{ allowedOrigins: ['*'] }, "must be 'any'"],
])('a handler refuses %o as it is built', (options, words) => {
  expect(() => handlerWith(options)).toThrow(words);
});

test.each(HOST_MISTAKES)('so does a runner, %o', (options, words) => {
  expect(() => agentRunner({ agent, ...options })).toThrow(words);
});

test('every form of host and origin that a request can have may be listed', () => {
  const allowedHosts = ['app.test', 'App.test:8443', '[::1]:5173', '10.0.0.2'];
  const allowedOrigins = ['https://app.test', 'http://[::1]:5173', 'capacitor://localhost', 'file://', 'null'];
  expect(handlerWith({ allowedHosts, allowedOrigins, maxBodyBytes: Number.POSITIVE_INFINITY })).toBeTypeOf('function');
});

test.each([
  [() => agUi({ acccept: {} }), 'unknown option `acccept`'],
  [() => agUi({ accept: { states: nobody } }), 'Its options are state, context.'],
  [
    () => agUi({ accept: { state: z.object({}) } }),
    '`state` of `accept` must be a function, such as (sent) => schema.parse',
  ],
  [() => agUi({ unlisted: 'reject' }), "'ignore' or 'refuse'"],
  [() => agUi({ reasoning: 'false' }), '`reasoning` of agUi() must be true or false'],
  [() => uiMessageStream({ reasoning: 'false' }), '`reasoning` of uiMessageStream() must be true or false'],
  [() => uiMessageStream({ sendReasoning: true }), 'unknown option `sendReasoning`'],
])('an adapter refuses a mistake in its options: %#', (make, words) => {
  expect(make).toThrow(words);
});

test.each([
  [undefined, "agentWorker({ entry: 'src/sw.ts' })"],
  ['src/sw.ts', "agentWorker({ entry: 'src/sw.ts' })"],
  [{ entry: 'sw.ts', preCache: true }, 'unknown option `preCache`'],
  [{ entry: 'sw.ts', precache: { ondemand: [/a/] } }, 'unknown option `ondemand`'],
  [{ entry: 'sw.ts', precache: { onDemand: ['a'] } }, 'a list of regular expressions'],
])('the Vite plugin refuses %o', (options, words) => {
  expect(() => agentWorker(options)).toThrow(words);
});

test("a test agent takes the handler's limits and its listener for warnings", async () => {
  const warnings = [];
  const limits = { outputPerRun: 5 };
  const { thread, dispose } = await startTestAgent({
    agent,
    limits,
    onWarning: (text) => warnings.push(text),
    onError() {},
  });
  onTestFinished(dispose);
  thread.setState({ unaccepted: true });
  await thread.send('hi');
  expect(thread.getSnapshot().error?.code).toBe('ERR_OUTPUT_TOO_LONG');
  expect(warnings).toEqual([expect.stringContaining('state does not reach the agent')]);
});

test('a test agent names its own options', async () => {
  await expect(startTestAgent({ agent, faults: 'http-error' })).rejects.toThrow(/`faults`.*history, hold, pace, fault/);
});
