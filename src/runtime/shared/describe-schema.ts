import { isContainer, isObject, type JsonObject } from './json.js';
import { objectRoot } from './object-root.js';
import { isSchema, type Schema } from './schemas.js';

/** Marks a place in a JSON Schema whose type no JSON can have. */
const NOT_JSON = 'x-not-json';

/** `check` reads the first two from their text. */
function describeType(type: string): JsonObject | undefined {
  if (type === 'date') return { type: 'string', format: 'date-time' };
  if (type === 'bigint') return { type: 'string', pattern: '^-?[0-9]+$' };
  return /^(set|map|symbol|function|promise|nan|file|blob|instance)$/.test(type) ? { [NOT_JSON]: type } : undefined;
}

interface ZodInternals {
  readonly _zod: { readonly def: { type: string; in?: ZodInternals }; readonly bag: { Class?: unknown } };
}

/** Each library has its own hook for the types that JSON Schema lacks. A refinement is left to validation. */
const LIBRARY_OPTIONS: Readonly<Record<string, JsonObject>> = {
  zod: {
    unrepresentable: 'any',
    override({ zodSchema: { _zod }, jsonSchema }: { zodSchema: ZodInternals; jsonSchema: JsonObject }): void {
      Object.assign(jsonSchema, describeType(_zod.bag.Class ? 'instance' : _zod.def.type));
      // `z.preprocess` makes such a value out of JSON itself.
      if (_zod.def.in?._zod.def.type === 'transform') visit(jsonSchema, (node) => delete node[NOT_JSON]);
    },
  },
  valibot: {
    errorMode: 'ignore',
    overrideSchema: ({ valibotSchema, jsonSchema }: { valibotSchema: { type: string }; jsonSchema: JsonObject }) => ({
      ...jsonSchema,
      ...describeType(valibotSchema.type),
    }),
  },
  arktype: {
    fallback: {
      default: ({ code, domain, base }: { code: string; domain?: string; base: JsonObject }) => ({
        ...base,
        ...describeType(code === 'proto' ? 'instance' : (domain ?? code)),
      }),
    },
  },
};

/** The JSON Schema of what `schema` takes. `owner` names it in an error, as in 'The `input` of the tool "pay"'. */
export function jsonSchemaOf(schema: Schema, owner: string): JsonObject {
  if (!isSchema(schema)) {
    throw new TypeError(`${owner} must be a zod, valibot or ArkType schema, or agui-local's jsonSchema({ … }).`);
  }
  const { vendor, jsonSchema } = schema['~standard'];
  if (!jsonSchema) {
    const fix =
      vendor === 'valibot' ? 'Wrap it in toStandardJsonSchema()' : "For zod, import 'zod' 4.2 or later, not 'zod/mini'";
    throw new TypeError(`${owner} gives no JSON Schema. ${fix}.`);
  }
  const libraryOptions = LIBRARY_OPTIONS[vendor] ?? {};
  const { $schema: _dialect, ...json } = jsonSchema.input({ target: 'draft-07', libraryOptions });
  visit(json, (node, fields) => {
    if (!node[NOT_JSON]) return;
    const place = fields.length > 0 ? ` in the field "${fields.join('.')}"` : '';
    throw new TypeError(
      `${owner} takes a type that JSON lacks (${node[NOT_JSON]})${place}. Take JSON there, and transform it.`,
    );
  });
  return json;
}

/** The JSON Schema of a tool's arguments or a model's output, which providers take only as one plain object. */
export function parametersOf(schema: Schema, owner: string): JsonObject {
  const parameters = objectRoot(jsonSchemaOf(schema, owner));
  if (!parameters) throw new TypeError(`${owner} must describe an object, such as z.object({}).`);
  return parameters;
}

function visit(node: unknown, see: (node: JsonObject, fields: string[]) => void, fields: string[] = []): void {
  if (!isContainer(node)) return;
  see(node, fields);
  for (const [keyword, item] of Object.entries(node)) {
    if (keyword !== 'properties' || !isObject(item)) visit(item, see, fields);
    else for (const field in item) visit(item[field], see, [...fields, field]);
  }
}

/** Providers that enforce a schema want each object to allow no other fields. */
export const closedSchema = (schema: JsonObject): JsonObject => closed(schema) as JsonObject;

function closed(node: unknown, isFields = false): unknown {
  if (!isContainer(node)) return node;
  if (Array.isArray(node)) return node.map((item) => closed(item));
  const entries = Object.entries(node).map(([key, item]) => [key, closed(item, !isFields && key === 'properties')]);
  return Object.fromEntries(!isFields && node.properties ? [['additionalProperties', false], ...entries] : entries);
}
