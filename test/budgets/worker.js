import { defineAgent, defineTool } from 'agui-local';
import { serveAgent } from 'agui-local/worker';
import { z } from 'zod';

const refund = defineTool({
  name: 'refund',
  description: 'Refund an order.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  needsApproval: true,
  execute: ({ amount }) => ({ refunded: amount }),
});

// The model is the app's own, and is not counted.
serveAgent({ agent: defineAgent({ name: 'support', model: globalThis.model, tools: [refund] }) });
