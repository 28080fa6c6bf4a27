import { sampleOrders } from './orders.js';

const ORDER_NUMBER = /(?:\bo[-–_ ]?|\border\s*(?:no\.?|number|id)?[\s:-]*|#)0*(\d+)\b/gi;
const SUM = String.raw`(\d[\d,]*(?:\.\d+)?)`;
/** "$20", "20 dollars", "20 of it" or a closing "for 20". */
const AMOUNT = new RegExp(
  String.raw`\$\s*${SUM}|${SUM}\s*(?:\$|(?:dollars?|usd|bucks|of|on|for)\b)|\bit\W+(?:for\s+)?${SUM}\W*$`,
  'i',
);
/** A number that ends the request, or has only a "please" after it. */
const BARE_NUMBER = /^(?:\D*\s)?(\d+)(?:\W+please)?\W*$/i;

/** The orders that a message names, by number or by product. */
export function ordersIn(message: string): string[] {
  const numbered = [...message.matchAll(ORDER_NUMBER)].map(([, number]) => `o-${number}`);
  if (numbered.length > 0) return [...new Set(numbered)];
  // "The support desk" and "the help desk" are not furniture.
  const words = message.toLowerCase().replace(/(support|help) desk/g, '');
  const named = sampleOrders().filter(({ product }) => new RegExp(`\\b${product.split(' ').at(-1)}?`).test(words));
  if (named.length > 0) return named.map(({ id }) => id);
  const bare = amountIn(message) === undefined && BARE_NUMBER.exec(message);
  return bare ? [`o-${bare[1]}`] : [];
}

/** The sum that a message asks for, if it names one. */
export function amountIn(message: string): number | undefined {
  const digits = AMOUNT.exec(message.replace(ORDER_NUMBER, 'it'))?.slice(1).find(Boolean);
  return digits === undefined ? undefined : Number(digits.replaceAll(',', ''));
}

/** The part of an order's price that a message asks for, if it names one. */
export function shareIn(message: string): number | undefined {
  if (/\bhalf\b/i.test(message)) return 0.5;
  const [, percent] = /(\d+(?:\.\d+)?)\s*(?:%|per ?cent)/i.exec(message) ?? [];
  return percent === undefined ? undefined : Number(percent) / 100;
}
