import { isObject, type JsonObject } from '../../shared/json.js';
import { type Issue, isSchema, type Schema } from '../../shared/schemas.js';
import { jsonSchema } from '../json-schema.js';

/** What the AI SDK's `jsonSchema` and `zodSchema` return. */
interface SdkSchema {
  readonly jsonSchema: JsonObject;
  validate?(value: unknown): SdkValidation | PromiseLike<SdkValidation>;
}

type SdkValidation =
  | { readonly success: true; readonly value: unknown }
  | { readonly success: false; readonly error: Error & { readonly issues?: readonly Issue[] } };

/** Any schema that the AI SDK takes, as a Standard Schema. `owner` names it in an error. */
export function standardSchemaOf(given: unknown, owner: string): Schema {
  if (isSchema(given)) return given;
  if (typeof given === 'function') return standardSchemaOf(given(), owner);
  if (!isObject(given) || !isObject(given.jsonSchema) || 'then' in given.jsonSchema) {
    throw new TypeError(`${owner} must be a schema. If its JSON Schema is a promise, await that first.`);
  }
  const { jsonSchema: json, validate } = given as unknown as SdkSchema;
  // The AI SDK would let any value through.
  if (!validate) return jsonSchema<unknown>(json);
  return {
    '~standard': {
      version: 1,
      vendor: 'ai-sdk',
      jsonSchema: { input: () => json },
      async validate(value) {
        const result = await validate(value);
        return result.success ? { value: result.value } : { issues: result.error.issues ?? [result.error] };
      },
    },
  };
}
