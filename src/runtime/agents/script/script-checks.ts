import { isObject, isString, type JsonObject } from '../../shared/json.js';
import { assertKnownOptions } from '../../shared/option-checks.js';
import { wordsOf } from './matching.js';
import type { AnswerFields, ScriptCall, ScriptedModelOptions, ScriptRule, ScriptStep } from './script.js';
import { findShadowed } from './shadowing.js';

export const FALLBACK = "A script's `fallback`";

/** How a message names a rule, or one of its steps. */
export function placeOf({ when }: ScriptRule, index: number, step?: number): string {
  const [first] = [when].flat();
  const hint = isString(first) ? ` (when "${first}")` : first instanceof RegExp ? ` (when ${first})` : '';
  return `A script's \`rules[${index}]${step === undefined ? '' : `.steps[${step}]`}\`${hint}`;
}

export function callsOf({ call = [] }: AnswerFields): readonly ScriptCall[] {
  return [call].flat();
}

/** Finds every mistake that shows without running the script. */
export function assertScript(script: ScriptedModelOptions): void {
  assertKnownOptions('A scripted model', script, ['rules', 'fallback', 'delayMs']);
  const { rules = [], fallback = '', delayMs = 0 } = script;
  need(Number.isFinite(delayMs) && delayMs >= 0, "A script's `delayMs` must be a number, 0 or more.");
  const areRules: boolean = Array.isArray(script.rules ?? []) && [...rules].every(isObject);
  need(areRules, "A script's `rules` must be a list of { when, steps }.");
  for (const [index, rule] of rules.entries()) assertRule(rule, index);
  const shadowed = findShadowed(rules);
  if (shadowed) {
    const { index, by } = shadowed;
    throw new TypeError(
      `${placeOf(rules[index] as ScriptRule, index)} can never be reached: every message that it matches goes to ` +
        `${by.map((earlier) => `\`rules[${earlier}]\``).join(' or ')} first. Move it up, or remove it.`,
    );
  }
  if (typeof fallback !== 'function') checkedAnswer(fallback, FALLBACK);
}

function assertRule(rule: ScriptRule, index: number): void {
  const place = placeOf(rule, index);
  assertKnownOptions(place, rule, ['when', 'steps']);
  if (typeof rule.when !== 'function') assertPatterns([rule.when].flat(), place);
  need(Array.isArray(rule.steps), `${place} needs \`steps\`, which is a list of answers.`);
  let before: ScriptStep = '';
  for (const [at, step] of rule.steps.entries()) {
    need(
      !endsTurn(before),
      `${placeOf(rule, index, at)} can never be reached: the step before has no \`call\`, so it ends the turn. ` +
        'Join the two, as in { text, call }, or remove one.',
    );
    if (typeof step !== 'function') checkedAnswer(step, placeOf(rule, index, at));
    before = step;
  }
}

function assertPatterns(patterns: readonly unknown[], place: string): void {
  need(
    patterns.length > 0 && patterns.every((pattern) => isString(pattern) || pattern instanceof RegExp),
    `${place} needs a \`when\`: a phrase, a regular expression, a list of one or more of those, or a function.`,
  );
  const wordless = patterns.find((pattern) => isString(pattern) && pattern.trim() && wordsOf(pattern).length === 0);
  need(!wordless, `${place} would match every message, since "${wordless}" has no words. Use a regular expression.`);
}

/** An empty string stands for a round of calls that the agent's own code makes. */
function endsTurn(step: ScriptStep): boolean {
  return isString(step) ? step !== '' : typeof step !== 'function' && callsOf(step).length === 0;
}

/** Returns an answer in its object form, and throws if it is not a valid answer. */
export function checkedAnswer(answer: unknown, place: string): AnswerFields {
  if (isString(answer)) return { text: answer };
  need(
    isObject(answer) && !(answer instanceof Promise),
    `${place} must give a string or an object such as { text, call }, and gave ${described(answer)}.`,
  );
  assertKnownOptions(place, answer, ['text', 'reasoning', 'call', 'sources', 'output']);
  assertTexts(answer, ['text', 'reasoning'], place);
  const { text, sources = [], output } = answer;
  const calls = callsOf(answer);
  need(
    output === undefined || (text === undefined && calls.length === 0),
    `${place} has an \`output\`, which is its text and ends the turn. Remove \`text\` and \`call\` from it.`,
  );
  for (const call of calls) assertCall(call, place);
  need(Array.isArray(sources), `${place} must give \`sources\` as a list.`);
  for (const source of sources) assertSource(source, place);
  return answer;
}

function assertCall(call: unknown, place: string): void {
  const shape = `${place} must give each call as { tool, args }, where \`tool\` is a tool or its name.`;
  need(isObject(call) && !('runsIn' in call), shape);
  assertKnownOptions(`${place} has a call that`, call, ['tool', 'args', 'unchecked']);
  const { tool, args = {}, unchecked = false } = call;
  need(isString(isObject(tool) ? tool.name : tool), shape);
  need(typeof unchecked === 'boolean', `${place} must give \`unchecked\` as true or false.`);
  need(unchecked || isObject(args), `${place} must give \`args\` as an object, and gave ${described(args)}.`);
}

function assertSource(source: unknown, place: string): void {
  need(
    isObject(source) && isString(source.url ?? source.title),
    `${place} must give each source as { url, title } or { title, mediaType, filename }.`,
  );
  const keys = source.url === undefined ? ['type', 'title', 'mediaType', 'filename'] : ['type', 'url', 'title'];
  assertKnownOptions(`${place} has a source that`, source, keys);
  assertTexts(source, keys, place);
}

function assertTexts(fields: JsonObject, keys: readonly string[], place: string): void {
  for (const key of keys) {
    const { [key]: value = '' } = fields;
    need(isString(value), `${place} must give \`${key}\` as a string, and gave ${described(value)}.`);
  }
}

function described(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  if (value instanceof Promise) return 'a promise';
  return Array.isArray(value) ? 'a list' : isObject(value) ? 'an object' : `a ${typeof value}`;
}

function need(condition: boolean, mistake: string): asserts condition {
  if (!condition) throw new TypeError(mistake);
}
