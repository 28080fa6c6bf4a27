import { sampleOrders } from './orders.js';

const ORDER_NUMBER = /(?:\bo[-–_ ]?|\border\s*(?:no\.?|number|id)?[\s:-]*|#)0*(\d+)\b/gi;
const AMOUNT = /\$\s*(\d[\d,]*(?:\.\d+)?)|(\d[\d,]*(?:\.\d+)?)\s*(?:\$|dollars?|usd|bucks|(?:of|on|for|from)\b)/i;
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
  const [, signed, spelt] = AMOUNT.exec(message.replace(ORDER_NUMBER, 'it')) ?? [];
  const digits = signed ?? spelt;
  return digits === undefined ? undefined : Number(digits.replaceAll(',', ''));
}
