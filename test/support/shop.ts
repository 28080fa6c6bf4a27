import { defineAgent, defineFrontendTool, defineTool, scriptedModel } from 'agui-local';
import * as z from 'zod';

/** A plain, a gated and a frontend tool, with a record of the refunds that really ran, and an agent that uses them. */
export function shop({ delayMs = 0 } = {}) {
  const refunds = [];
  const orderTotal = defineTool({
    name: 'order_total',
    description: 'Total of an order.',
    input: z.object({ orderId: z.string() }),
    execute: async () => 100,
  });
  const refund = defineTool({
    name: 'refund',
    description: 'Refund an order.',
    input: z.object({ orderId: z.string(), amount: z.number().positive() }),
    needsApproval: true,
    editable: ['amount'],
    async execute(args) {
      refunds.push(args);
      return { refunded: args.amount };
    },
  });
  const pickDate = defineFrontendTool({
    name: 'pick_date',
    description: 'Let the person pick a date.',
    input: z.object({ month: z.string() }),
    output: z.object({ date: z.string() }),
  });
  const model = scriptedModel({
    delayMs,
    rules: [
      {
        when: 'refund',
        steps: [
          { text: 'Let me look that up.', call: { tool: orderTotal, args: { orderId: 'o-7' } } },
          ({ last }) => ({ call: { tool: refund, args: { orderId: 'o-7', amount: last.value } } }),
          ({ last }) => (last.ok ? `Refunded ${last.value.refunded}.` : 'No refund was made.'),
        ],
      },
      {
        when: 'book',
        steps: [
          { call: { tool: pickDate, args: { month: '2027-03' } } },
          ({ last }) => (last.ok ? `Booked for ${last.value.date}.` : `No date: ${last.error.kind}.`),
        ],
      },
    ],
    fallback: ({ input }) => `You said: ${input}`,
  });
  const tools = [orderTotal, refund, pickDate];
  const agent = defineAgent({ name: 'support', model, instructions: 'Be brief.', tools });
  return { refunds, orderTotal, refund, pickDate, tools, model, agent };
}

export const PICK_DATE = [{ name: 'pick_date', description: 'Pick a date.' }];
