import { defineAgent, defineTool } from 'agui-local';
import { z } from 'zod';
import { model } from './model.js';

const echo = { description: 'Echo', input: z.object({ n: z.number() }), execute: ({ n }) => ({ n }) };

export const agentOptions = {
  name: 'bench',
  model,
  tools: [defineTool({ name: 'echo', ...echo }), defineTool({ name: 'confirm', needsApproval: true, ...echo })],
  maxIterations: Number.MAX_SAFE_INTEGER,
};

export const agent = defineAgent(agentOptions);
