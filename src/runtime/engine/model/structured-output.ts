import { closedSchema, parametersOf } from '../../shared/describe-schema.js';
import { isObject, type JsonObject } from '../../shared/json.js';
import { type Checked, check, type Schema } from '../../shared/schemas.js';
import { parseAsStored } from '../json.js';
import { followsOutputSchema, STRICT_KEYWORDS, withoutStrictOutput } from './provider-quirks.js';
import type { ResolvedRequest } from './resolve-request.js';

const described = new WeakMap<Schema, JsonObject>();

/** It throws for a schema that a model cannot be told. */
export function describeOutput(output: Schema, owner = 'The `output` of a model call'): JsonObject {
  const schema = described.get(output) ?? closedSchema(parametersOf(output, owner));
  described.set(output, schema);
  return schema;
}

/** The request, changed so that its model answers in JSON of its `output` schema, if it has one. */
export function askingForOutput(request: ResolvedRequest): ResolvedRequest {
  const { model, tools, instructions, output } = request;
  if (!output) return request;
  const schema = describeOutput(output);
  const follows = followsOutputSchema(model, tools.length > 0);
  const inWords = `Give your final answer as one JSON object and nothing else. It must follow this JSON Schema:\n${JSON.stringify(schema)}`;
  const settings = { ...request.settings, responseFormat: { type: 'json', schema } as const };
  if (!isStrict(schema)) settings.providerOptions = withoutStrictOutput(model, settings.providerOptions);
  return {
    ...request,
    instructions: follows ? instructions : [instructions, inWords].filter(Boolean).join('\n\n'),
    // Elsewhere a JSON format beside tools is refused, or keeps the model from calling them.
    settings: follows || tools.length === 0 ? settings : request.settings,
  };
}

/** A model that is asked in words may put a code fence or a sentence around its JSON. */
export async function readOutput(output: Schema, text: string): Promise<Checked> {
  const parsed = parseAsStored(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
  return parsed ? check(output, parsed.value) : { ok: false, problem: 'It is not one whole JSON object.' };
}

function isStrict(node: unknown): boolean {
  if (!isObject(node) || !(node.type || node.anyOf)) return false;
  const { properties = {}, items, anyOf = [], required = [] } = node as JsonObject & Record<'anyOf' | 'required', []>;
  const fields = Object.entries(properties as JsonObject);
  return (
    Object.keys(node).every((keyword) => STRICT_KEYWORDS.has(keyword)) &&
    (node.type !== 'object' || node.additionalProperties === false) &&
    (node.type !== 'array' || isStrict(items)) &&
    fields.every(([name, field]) => required.includes(name as never) && isStrict(field)) &&
    anyOf.every(isStrict)
  );
}
