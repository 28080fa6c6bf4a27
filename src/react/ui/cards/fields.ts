// From a JSON Schema to the fields of a form, and from what was entered to a value.
import { isObject, isString, keysOf, parseJson, sameJson, stringOrNone } from '../../../runtime/shared/json.js';
import { itemAt } from '../../../runtime/shared/picture.js';
import type { Labels } from '../labels.js';

type Schema = Readonly<Record<string, unknown>>;

export interface Choice {
  readonly value: unknown;
  readonly title: string | undefined;
}

export interface Field {
  /** `any` takes JSON if the text is JSON, and otherwise the text. */
  readonly kind: 'text' | 'number' | 'boolean' | 'choice' | 'choices' | 'object' | 'json' | 'any';
  readonly name: string;
  readonly path: string;
  readonly schema: Schema;
  readonly initial: unknown;
  readonly isRequired: boolean;
  readonly isNullable: boolean;
  readonly choices: readonly Choice[];
  readonly fields: readonly Field[];
}

/** By path, what the person has entered: a text, a tick, or the places of the chosen among `choices`. */
export type Entries = Readonly<Record<string, string | boolean | readonly number[]>>;

/** A schema may refer to itself. */
const MAX_DEPTH = 4;

const schemaOf = (value: unknown): Schema => (isObject(value) ? value : {});
const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
export const isSecret = ({ schema }: Field): boolean => schema.format === 'password' || schema.writeOnly === true;

function resolved(given: unknown, root: Schema): Schema {
  const { $ref, ...schema } = schemaOf(given);
  const steps = isString($ref) && $ref.startsWith('#') ? keysOf($ref) : undefined;
  return { ...steps?.reduce((at, step) => schemaOf(at[step]), root), ...schema };
}

function choicesOf(schema: Schema, root: Schema): Choice[] {
  if ('const' in schema) return [{ value: schema.const, title: stringOrNone(schema.title) }];
  const members = listOf(schema.anyOf ?? schema.oneOf).map((member) => resolved(member, root));
  if (members.length === 0) return listOf(schema.enum).map((value) => ({ value, title: undefined }));
  const isListed = members.every((member) => 'const' in member || member.enum || member.type === 'null');
  return isListed ? members.flatMap(({ anyOf: _, oneOf: __, ...member }) => choicesOf(member, root)) : [];
}

function kindOf(type: unknown, initial: unknown): Field['kind'] {
  if (type === 'string') return 'text';
  if (type === 'number' || type === 'integer') return 'number';
  if (type === 'boolean') return 'boolean';
  if (type) return 'json';
  return initial === undefined || initial === null ? 'any' : kindOf(typeof initial, undefined);
}

/** Where the schema does not say what a field holds, its present value does. */
export function formOf(rootSchema: unknown, value?: unknown): Field {
  const root = schemaOf(rootSchema);

  function fieldOf(given: unknown, path: readonly string[], present: unknown, isRequired: boolean): Field {
    const outer = resolved(given, root);
    const members = listOf(outer.anyOf ?? outer.oneOf).map((member) => resolved(member, root));
    const filled = members.filter(({ type }) => type !== 'null');
    const schema = filled.length === 1 ? { ...filled[0], ...outer, anyOf: undefined, oneOf: undefined } : outer;
    const types = [schema.type].flat();
    const [type, otherType] = types.filter((each) => each !== 'null');
    const initial = present === undefined ? schema.default : present;
    const isNullable = filled.length < members.length || types.includes('null') || initial === null;
    const field = { name: path.at(-1) ?? '', path: JSON.stringify(path), schema, initial, isRequired, isNullable };

    const choices = choicesOf(type === 'array' ? resolved(schema.items, root) : schema, root);
    if (choices.length > 0) return { ...field, kind: type === 'array' ? 'choices' : 'choice', choices, fields: [] };
    const isOptional = path.length > 0 && (!isRequired || isNullable) && !isObject(initial);
    const properties = path.length < MAX_DEPTH && !isOptional ? Object.entries(schemaOf(schema.properties)) : [];
    const fields = properties.map(([name, property]) => {
      const held = itemAt(schemaOf(initial), name);
      return fieldOf(property, [...path, name], held, listOf(schema.required).includes(name));
    });
    return {
      ...field,
      kind: fields.length > 0 ? 'object' : otherType ? 'any' : kindOf(type, initial),
      choices,
      fields,
    };
  }
  return fieldOf(root, [], value, true);
}

/** What a field's control holds. */
export function entryOf({ kind, path, initial, choices }: Field, entries: Entries): Entries[string] {
  const entry = entries[path];
  if (entry !== undefined) return entry;
  if (kind === 'boolean') return initial === true;
  if (choices.length > 0) {
    const chosen = kind === 'choice' ? [initial] : listOf(initial);
    return choices.flatMap(({ value }, at) => (chosen.some((each) => sameJson(each, value)) ? at : []));
  }
  if (initial === undefined || initial === null) return '';
  return kind === 'json' ? JSON.stringify(initial, null, 2) : (stringOrNone(initial) ?? JSON.stringify(initial));
}

export interface Reading {
  readonly value: unknown;
  /** By path, why a field's entry cannot be used. */
  readonly problems: Readonly<Record<string, string>>;
}

/** A field that the person has not touched keeps its value exactly. */
export function readForm(form: Field, entries: Entries, labels: Labels): Reading {
  const problems: Record<string, string> = {};

  function read(field: Field): unknown {
    const { kind, path, initial, choices, isRequired, isNullable } = field;
    const refuse = (problem: string) => void Object.assign(problems, { [path]: problem });
    if (kind === 'object') {
      const values = {
        ...schemaOf(initial),
        ...Object.fromEntries(field.fields.map((each) => [each.name, read(each)])),
      };
      return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
    }
    if (entries[path] === undefined && (initial !== undefined || !isRequired)) return initial;
    const entry = entryOf(field, entries);
    if (typeof entry === 'boolean') return entry;
    if (!isString(entry) && kind === 'choices') return entry.map((at) => choices[at]?.value);
    if ((isString(entry) && kind !== 'text' ? entry.trim() : entry).length === 0) {
      if (kind === 'text' && isString(initial) && !isNullable) return '';
      return !isRequired ? undefined : isNullable ? null : refuse(labels.required);
    }
    if (!isString(entry)) return choices[entry[0] as number]?.value;
    if (kind === 'text') return entry;
    if (kind === 'number') return readNumber(entry, field.schema, labels, refuse);
    const parsed = parseJson(entry);
    if (parsed !== undefined) return parsed;
    return kind === 'any' ? entry : refuse(labels.notJson);
  }
  return { value: read(form), problems };
}

function readNumber(text: string, schema: Schema, labels: Labels, refuse: (problem: string) => undefined) {
  // "20,50" is a decimal anywhere, but "1,000" means different things in different places.
  const digits = text
    .normalize('NFKC')
    .trim()
    .replace(/,(?=\d\d?$)/, '.');
  const number = Number(digits);
  const { type, minimum, maximum } = schema;
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(digits) || !Number.isFinite(number)) return refuse(labels.notNumber);
  if ([type].flat().includes('integer') && !Number.isSafeInteger(number)) return refuse(labels.notInteger);
  if (typeof minimum === 'number' && number < minimum) return refuse(labels.tooSmall(minimum));
  if (typeof maximum === 'number' && number > maximum) return refuse(labels.tooLarge(maximum));
  return number;
}

export const titleOf = ({ value, title }: Choice): string => title ?? stringOrNone(value) ?? JSON.stringify(value);
