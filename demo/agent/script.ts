import type { ScriptAnswer, ScriptContext, ScriptResult, ScriptRule, ScriptStep } from 'agui-local';
import { dayName, money, toCents } from './format.js';
import type { OrderSummary } from './orders.js';
import { FIELDS } from './specialists.js';
import { amountIn, ordersIn, shareIn } from './wording.js';

type Found = OrderSummary & { readonly earliestDelivery: string };

const OFFER = 'I can look up an order, refund it, move its delivery or find out what is holding it up.';

export const FALLBACK = `I follow a short script, and that is not in it. ${OFFER} Try “Please refund order o-7”.`;

const lookUp =
  (text: string, most = 5): ScriptStep =>
  ({ input }) => {
    const named = ordersIn(input).slice(0, most);
    const lookUps = named.length > 0 ? named.map((orderId) => ({ orderId })) : [{}];
    return { text, call: lookUps.map((args) => ({ tool: 'look_up_order', args })) };
  };

const problem = (result: ScriptResult | undefined) => result?.error?.message ?? 'That did not work.';

function notFound(result: ScriptResult | undefined): string {
  const orderId = result?.error?.kind === 'rejected' && result.args.orderId;
  return orderId ? `I could not find order ${orderId}. Try another number, or name the product.` : problem(result);
}

/** A step about the first order that was looked up. */
const about =
  (answer: (order: Found, context: ScriptContext) => ScriptAnswer): ScriptStep =>
  (context) => {
    const [first] = context.results;
    return first?.ok ? answer(first.value as Found, context) : notFound(first);
  };

function describe({ id, product, total, status, delivery, refunded }: OrderSummary): string {
  const arrival = `${status === 'delivered' ? 'delivered' : 'due'} on ${dayName(delivery)}`;
  const refunds = refunded > 0 ? ` So far ${money(refunded)} has been refunded.` : '';
  return `Order ${id} is the ${product.toLowerCase()}, ${money(total)}, ${arrival}.${refunds}`;
}

function proposeRefund(result: ScriptResult, input: string) {
  if (!result.ok) return { text: notFound(result) };
  const order = result.value as Found;
  const { id: orderId, refundable } = order;
  if (refundable === 0) return { text: `Order ${orderId} has already been refunded in full.` };
  const share = shareIn(input);
  const asked = amountIn(input) ?? (share === undefined ? refundable : order.total * share);
  const amount = toCents(Math.min(asked, refundable)) / 100;
  if (amount === 0) return { text: 'A refund has to be at least one cent.' };
  const offer = `I can refund ${asked > refundable ? 'at most ' : ''}${money(amount)} once you approve it.`;
  return { text: `${describe(order)} ${offer}`, call: { tool: 'refund_order', args: { orderId, amount } } };
}

function reportRefund(result: ScriptResult): string {
  const { orderId } = result.args;
  if (result.denied) {
    const noted = result.error?.reason ? ` I have noted your reason: “${result.error.reason}”` : '';
    return `Understood. I have not refunded order ${orderId}.${noted}`;
  }
  if (!result.ok) return `The refund did not go through. ${problem(result)}`;
  const { amount, refundable } = result.value as { amount: number; refundable: number };
  const opening = result.edited ? 'Done, with your change.' : 'Done.';
  const rest = refundable > 0 ? `That leaves ${money(refundable)} on the order.` : 'It is now refunded in full.';
  return `${opening} I have refunded ${money(amount)} on order ${orderId}. ${rest}`;
}

const refund: ScriptRule = {
  when: [/\bref[ou]?u?nd|\brefnud/i, 'money back', 'reimburse', 'return', 'pay back', 'cancel order'],
  steps: [
    lookUp('Of course. Let me look that order up first.'),
    ({ results, input }) => {
      const proposals = results.map((result) => proposeRefund(result, input));
      return {
        text: proposals.map(({ text }) => text).join('\n\n'),
        call: proposals.flatMap(({ call }) => call ?? []),
      };
    },
    ({ results }) =>
      results
        .filter(({ name }) => name === 'refund_order')
        .map(reportRefund)
        .join('\n\n'),
  ],
};

const reschedule: ScriptRule = {
  when: [/\b(re-?schedul|postpon|move\b|later\b)|\b(change|another|different|new|pick)\b.*\b(date|day|deliver)/i],
  steps: [
    lookUp('Let me see where that order has got to.', 1),
    about((order) =>
      order.status === 'delivered'
        ? `${describe(order)} It has arrived, so there is no delivery to move.`
        : {
            text: `${describe(order)} Which day would suit you better?`,
            call: { tool: 'pick_date', args: { orderId: order.id, earliest: order.earliestDelivery } },
          },
    ),
    about(({ id: orderId, delivery }, { last }) => {
      const date = last?.ok && (last.value as { date: string | null }).date;
      if (!date) return `No change, then. Order ${orderId} is still due on ${dayName(delivery)}.`;
      return { call: { tool: 'move_delivery', args: { orderId, date } } };
    }),
    about(({ id }, { last }) =>
      last?.ok ? `Done. Order ${id} will now arrive on ${dayName(String(last.args.date))}.` : problem(last),
    ),
  ],
};

function advice({ id, status }: OrderSummary): string {
  return status === 'delivered'
    ? `The carrier has order ${id} as delivered. If something is wrong with it, I can refund it.`
    : `Order ${id} is not lost, and is still on its way. I can move the delivery or refund it, if you prefer.`;
}

const investigate: ScriptRule = {
  when: [/\b(investigat|late\b|delay|stuck|hold|lost|missing|wrong|problem|broken|damaged|why\b|look into)/i],
  steps: [
    lookUp('I will look into it.', 1),
    about(({ id: orderId }) => ({
      text: 'I am asking shipping, billing and stock at the same time.',
      call: FIELDS.map((field) => ({ tool: `ask_${field}`, args: { orderId } })),
    })),
    about((order, { results }) =>
      results.every(({ ok }) => ok) ? `All three have answered. ${advice(order)}` : 'Not everyone could answer.',
    ),
  ],
};

const list: ScriptRule = {
  when: (input) => /\b(orders|list|everything)\b/i.test(input) && ordersIn(input).length === 0,
  steps: [
    { text: 'Here is everything on file.', call: { tool: 'list_orders' } },
    ({ last }) => (last?.ok ? 'Name one by its number or its product, and I will take it from there.' : problem(last)),
  ],
};

const status: ScriptRule = {
  when: (input) => ordersIn(input).length > 0 || /\b(order|status|track|parcel|package|deliver|arriv)/i.test(input),
  steps: [
    lookUp('One moment.'),
    ({ results }) =>
      results.map((result) => (result.ok ? describe(result.value as Found) : notFound(result))).join('\n\n'),
  ],
};

export const RULES: readonly ScriptRule[] = [
  {
    when: [/\b(don['’]?t|do not) (want (a|to) )?(refund|move|cancel)/i, 'never mind'],
    steps: ['I will leave it as it is.'],
  },
  { ...status, when: /^\W*(has|have|was|is|did)\b.*\brefunded\b/i },
  refund,
  reschedule,
  investigate,
  list,
  status,
  { when: ['thank', 'cheers', 'bye'], steps: ['You are welcome. Is there anything else I can do?'] },
  { when: ['hi', 'hello', 'hey', 'help', 'what can you', 'who are you'], steps: [`Hello. ${OFFER}`] },
];
