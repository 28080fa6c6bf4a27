import { ToolSchema } from '@ag-ui/core/schemas';
import {
  conditional,
  defineAgent,
  defineAgentTool,
  defineFrontendTool,
  describeTool,
  jwksIdentity,
  loop,
  modelCall,
  parallel,
  scriptedModel,
  sequence,
  streamHandler,
} from 'agui-local';
import { memorySessions } from 'agui-local/storage';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { codeAgent, toolOf } from '../support/agents.js';
import { shop } from '../support/shop.js';

const { agent, refund } = shop();
const model = scriptedModel();
const noop = () => {};
const TOOL = { name: 'a', description: '', input: z.object({}) };

test.each([
  [/two tools named "refund"/, () => defineAgent({ name: 'a', model, tools: [refund, refund] })],
  [/defineTool/, () => defineAgent({ name: 'a', model, tools: [{ name: 'plain' }] })],
  [/`name`/, () => defineAgent({ model })],
  [/V3 or V4/, () => defineAgent({ name: 'a', model: 'gpt' })],
  [/maxIterations/, () => defineAgent({ name: 'a', model, maxIterations: 0 })],
  [/maxIterations/, () => loop({ name: 'a', agent, until: noop, maxIterations: Number.NaN })],
  [/`redact`/, () => codeAgent('a', noop, { redact: ['pin'] })],
  [/`redact`/, () => codeAgent('a', noop, { redact: { patterns: ['pin'] } })],
  [/at least one agent/, () => sequence({ name: 'a', agents: [] })],
  [/defineAgent/, () => sequence({ name: 'a', agents: [undefined] })],
  [/letters, digits/, () => toolOf('a b', noop)],
  [/`execute`/, () => toolOf('a', undefined)],
  [/`requiresApproval`.*needsApproval/, () => toolOf('a', noop, { requiresApproval: true })],
  [/`needsApproval`/, () => toolOf('a', noop, { needsApproval: 'always' })],
  [/`needsApproval`/, () => toolOf('a', noop, { needsApproval: null })],
  [/`idempotent`/, () => toolOf('a', noop, { idempotent: 'false' })],
  [/`prepare`/, () => toolOf('a', noop, { prepare: true })],
  [/option `execute`/, () => defineFrontendTool({ ...TOOL, execute: noop })],
  [/option `idempotent`/, () => defineAgentTool({ ...TOOL, agent, idempotent: true })],
  [/option `system`.*instructions/, () => defineAgent({ name: 'a', model, system: '' })],
  [/option `model`/, () => defineAgent({ name: 'a', model, run: noop })],
  [/option `attempts`/, () => defineAgent({ name: 'a', model, retry: { attempts: 1 } })],
  [/option `tools`/, () => modelCall({ name: 'a', model, tools: [refund] })],
  [/option `redacts`/, () => sequence({ name: 'a', agents: [agent], redacts: {} })],
  [/option `tolerate`/, () => parallel({ name: 'a', agents: [agent], tolerate: true })],
  [/option `fallback`/, () => conditional({ name: 'a', branches: { agent }, choose: noop, fallback: agent })],
  [/option `max`/, () => loop({ name: 'a', agent, until: noop, max: 1 })],
  [/`until`/, () => loop({ name: 'a', agent })],
  [/`choose`/, () => conditional({ name: 'a', branches: { agent } })],
  [/at least one agent/, () => conditional({ name: 'a', choose: noop })],
  [/`merge`/, () => parallel({ name: 'a', agents: [agent], merge: 'join' })],
  [/`agent`.*defineAgent/, () => defineAgentTool({ ...TOOL, agent: undefined })],
  [/`editable`.*list/, () => toolOf('a', noop, { editable: 'amount' })],
  [/`instructions`/, () => defineAgent({ name: 'a', model, instructions: { role: 'system', content: 'Be brief.' } })],
  [/option `delay`/, () => scriptedModel({ delay: 1 })],
  [/option `step`/, () => scriptedModel({ rules: [{ when: 'a', step: [] }] })],
  [/must describe an object/, () => toolOf('a', noop, { input: z.string() })],
  [/no such field/, () => toolOf('a', noop, { editable: ['amount'] })],
  [/`sessions` needs `threads`/, () => streamHandler({ agent, sessions: memorySessions() })],
  [/"pick_date".*`sessions`/, () => streamHandler({ agent: sequence({ name: 'a', agents: [agent] }) })],
  [/defineAgent/, () => streamHandler({ agent: { name: 'a' } })],
  [/`audience`/, () => jwksIdentity({ jwksUrl: 'http://localhost/keys', issuer: 'idp' })],
])('a mistake in set-up throws %s at once', (message, define) => {
  expect(define).toThrow(message);
});

test("a tool's descriptor is an AG-UI tool, whose parameters are always an object", () => {
  expect(ToolSchema.parse(describeTool(refund))).toMatchObject({ parameters: { required: ['orderId', 'amount'] } });
  const input = z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]);
  expect(describeTool(toolOf('either', noop, { input })).parameters.type).toBe('object');
});
