import type { LanguageModelV3Usage } from '@ai-sdk/provider';
import { isString } from '../../shared/json.js';
import { assertKnownOptions } from '../../shared/option-checks.js';
import type { TokenUsage } from '../events/events.js';
import type { LanguageModel } from './language-model.js';

/** Prices of a million tokens, in a currency of your choice, by model id. */
export type PriceTable = Readonly<Record<string, Price>>;

interface Price {
  readonly input: number;
  readonly output: number;
  /** Default for both: the price of `input`. */
  readonly cachedInput?: number;
  readonly cacheWriteInput?: number;
}

type Tally = { -readonly [Key in keyof TokenUsage]: TokenUsage[Key] };

const COUNTS = [
  'inputTokens',
  'outputTokens',
  'totalTokens',
  'reasoningTokens',
  'cachedInputTokens',
  'cacheWriteInputTokens',
] as const;

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;

/** An answer that has been paid for is not failed for want of a label. */
const nameOf = (value: unknown): string => (isString(value) || Number.isFinite(value) ? String(value) : 'unknown');

/** An unknown count is left out, never sent as 0. */
export function usageOf(model: LanguageModel, reported: LanguageModelV3Usage | undefined): TokenUsage | undefined {
  const { inputTokens: input, outputTokens: output } = reported ?? {};
  const counts = {
    inputTokens: input?.total,
    outputTokens: output?.total,
    totalTokens: (input?.total ?? Number.NaN) + (output?.total ?? Number.NaN),
    reasoningTokens: output?.reasoning,
    cachedInputTokens: input?.cacheRead,
    cacheWriteInputTokens: input?.cacheWrite,
  };
  const known = COUNTS.filter((name) => isCount(counts[name]));
  if (known.length === 0) return undefined;
  // The protocol wants the vendor, and the AI SDK appends its API: `anthropic.messages`.
  const provider = nameOf(model.provider).replace(/\..*/, '').toLowerCase();
  const usage: Tally = { provider, model: nameOf(model.modelId) };
  for (const name of known) usage[name] = counts[name];
  return usage;
}

/** One entry per provider and model. */
export function totalUsage(steps: readonly TokenUsage[]): TokenUsage[] | undefined {
  const totals = new Map<string, Tally>();
  for (const step of steps) {
    const key = JSON.stringify([step.provider, step.model]);
    const total = totals.get(key) ?? { provider: step.provider, model: step.model };
    totals.set(key, total);
    for (const name of COUNTS) if (step[name] !== undefined) total[name] = (total[name] ?? 0) + step[name];
  }
  return totals.size > 0 ? [...totals.values()] : undefined;
}

/** Stored usage as the protocol allows it. A log of format 1 may hold any JSON for a name, and a sum can overflow. */
export function exposedUsage(stored: TokenUsage): TokenUsage {
  const usage: Tally = { provider: nameOf(stored.provider), model: nameOf(stored.model) };
  for (const name of COUNTS) if (isCount(stored[name])) usage[name] = stored[name];
  return usage;
}

export function assertPrices(prices: PriceTable): void {
  for (const [model, price] of Object.entries(prices)) {
    const owner = `The price of "${model}"`;
    const { input, output, cachedInput = 0, cacheWriteInput = 0 } = price;
    if (![input, output, cachedInput, cacheWriteInput].every(Number.isFinite)) {
      throw new TypeError(`${owner} must be { input, output }, as numbers.`);
    }
    assertKnownOptions(owner, price, ['input', 'output', 'cachedInput', 'cacheWriteInput']);
  }
}

export function costOf(usage: TokenUsage, prices: PriceTable): number | undefined {
  const price = Object.hasOwn(prices, usage.model) ? prices[usage.model] : undefined;
  if (!price) return undefined;
  const { inputTokens = 0, outputTokens = 0, cachedInputTokens: read = 0, cacheWriteInputTokens: written = 0 } = usage;
  const input =
    (inputTokens - read - written) * price.input +
    read * (price.cachedInput ?? price.input) +
    written * (price.cacheWriteInput ?? price.input);
  return (input + outputTokens * price.output) / 1_000_000;
}
