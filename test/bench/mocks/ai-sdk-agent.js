import { isStepCount, ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';
import { model } from './model.js';

export const agent = new ToolLoopAgent({
  model,
  tools: { echo: tool({ description: 'Echo', inputSchema: z.object({ n: z.number() }), execute: ({ n }) => ({ n }) }) },
  stopWhen: isStepCount(Number.MAX_SAFE_INTEGER),
});
