export type JsonObject = Record<string, unknown>;

export const isContainer = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;

export const isObject = (value: unknown): value is JsonObject => isContainer(value) && !Array.isArray(value);

export const isString = (value: unknown): value is string => typeof value === 'string';

export const isListOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.every(isItem);

export const stringOrNone = (value: unknown): string | undefined => (isString(value) ? value : undefined);

/** Whether two JSON values are equal, whatever the order of their keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameJson(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && sameJson(a[key], b[key]))
  );
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The protocol wants an absent field left out, and not every transport drops `undefined` as JSON does. */
export function compact<T extends object>(fields: T): T {
  // A copy, because an object that has had a field deleted is slow to read and to stringify.
  const kept = {} as T;
  for (const key in fields) if (fields[key] !== undefined) kept[key] = fields[key];
  return kept;
}

/** The keys that lead from a value to a part of it. */
export type Path = readonly (string | number)[];

/** The keys that a JSON Pointer names. */
export function keysOf(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return pointer.includes('~') ? keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) : keys;
}

export function pointerTo(path: Path): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/** Clients copy and compare values by recursion, so a deeper one could be stored and then never read. */
const MAX_DEPTH = 500;
const MAX_KEYS_SHOWN = 12;

/** Its message says where the value is and of what kind, and quotes nothing of it. */
export class NotJsonError extends TypeError {
  override readonly name = 'NotJsonError';

  constructor(path: Path, kind: string) {
    const steps = path.slice(0, MAX_KEYS_SHOWN).map((key) => (isString(key) ? `.${key}` : `[${key}]`));
    const place = path.length > 0 ? ` at ${steps.join('').replace(/^\./, '')}` : '';
    super(`The value${place} is ${kind}, which JSON cannot hold. Give plain data in its place.`);
  }
}

/**
 * A copy of the value as it will read after a restart, so that a live run and its replay see the same. Where
 * `JSON.stringify` would lose data, this keeps it or throws a `NotJsonError`.
 */
export function toJson<T>(value: T): T {
  return copyAsJson(value, [], []) as T;
}

/** As `toJson`, for a part of a larger value. */
export function toJsonAt(path: Path, value: unknown): unknown {
  return copyAsJson(value, [...path], []);
}

function copyAsJson(value: unknown, path: (string | number)[], parents: unknown[]): unknown {
  const form = jsonForm(value);
  // A slice of a string keeps all of that string in memory. Joining and cutting it again makes a real copy.
  if (isString(form)) return ` ${form}`.slice(1);
  if (form === NO_FORM) throw new NotJsonError(path, kindOf(value));
  if (!isContainer(form)) return form;
  if (parents.includes(value)) throw new NotJsonError(path, 'a circular reference');
  if (path.length >= MAX_DEPTH) throw new NotJsonError(path, `nested more than ${MAX_DEPTH} levels deep`);
  parents.push(value);
  const copy = Array.isArray(form) ? copyItems(form, path, parents) : copyFields(form, path, parents);
  parents.pop();
  return copy;
}

function copyItems(items: readonly unknown[], path: (string | number)[], parents: unknown[]): unknown[] {
  const copy: unknown[] = [];
  for (let index = 0; index < items.length; index++) {
    path.push(index);
    copy.push(copyAsJson(items[index], path, parents) ?? null);
    path.pop();
  }
  return copy;
}

function copyFields(fields: JsonObject, path: (string | number)[], parents: unknown[]): JsonObject {
  const copy: JsonObject = {};
  let method: string | undefined;
  for (const key of Object.keys(fields)) {
    const field = fields[key];
    if (typeof field === 'function') {
      method = key;
      continue;
    }
    path.push(key);
    const value = copyAsJson(field, path, parents);
    path.pop();
    if (value === undefined) continue;
    if (key !== '__proto__') copy[key] = value;
    else Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
  }
  // Methods beside data are no loss. An object of methods alone keeps its data where JSON cannot see it.
  if (method !== undefined && Object.keys(copy).length === 0) throw new NotJsonError([...path, method], 'a function');
  return copy;
}

const NO_FORM = /* @__PURE__ */ Symbol();

/**
 * The top level of a value as JSON holds it: a primitive, or an array or object whose members are not converted yet.
 * A value that has no JSON form gives a symbol.
 */
export function jsonForm(value: unknown): unknown {
  if (!isContainer(value) && typeof value !== 'bigint') return primitiveForm(value);
  const { toJSON } = value as JsonObject;
  // An error's own `toJSON` may give its stack, or the request that failed with the key in its headers.
  const own = typeof toJSON === 'function' && !(value instanceof Error) ? toJSON.call(value) : value;
  if (!isContainer(own)) return primitiveForm(own);
  if (Array.isArray(own)) return own;
  const prototype = Object.getPrototypeOf(own);
  return prototype === Object.prototype || prototype === null ? own : instanceForm(own);
}

function primitiveForm(value: unknown): unknown {
  switch (typeof value) {
    case 'number':
      // Adding 0 turns -0 into 0, as JSON does.
      return Number.isFinite(value) ? value + 0 : NO_FORM;
    case 'bigint':
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    case 'function':
    case 'symbol':
      return NO_FORM;
    default:
      return value;
  }
}

/** Unlike `instanceof`, a tag also knows the values of another frame or context. */
const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice('[object '.length, -1);

function instanceForm(value: object): unknown {
  if (ArrayBuffer.isView(value)) return 'length' in value ? Array.from(value as Uint8Array) : NO_FORM;
  switch (value instanceof Error ? 'Error' : tagOf(value)) {
    case 'Error':
      return { name: String((value as Error).name), message: String((value as Error).message) };
    case 'Set':
      return [...(value as Set<unknown>)];
    case 'Map':
      return mapForm([...(value as Map<unknown, unknown>)]);
    case 'RegExp':
    case 'URLSearchParams':
      return String(value);
    case 'String':
    case 'Number':
    case 'Boolean':
    case 'BigInt':
      return primitiveForm(value.valueOf());
    case 'Object':
      return showsItsData(value) ? value : NO_FORM;
    default:
      return NO_FORM;
  }
}

function mapForm(pairs: [unknown, unknown][]): unknown {
  if (!pairs.every(([key]) => isString(key) || typeof key === 'number')) return pairs;
  const fields = Object.fromEntries(pairs);
  // The keys 1 and '1' would share a field.
  return Object.keys(fields).length === pairs.length ? fields : pairs;
}

function showsItsData(instance: object): boolean {
  // The fields of a stream or a pending query are its machinery.
  if (Symbol.asyncIterator in instance || typeof (instance as JsonObject).then === 'function') return false;
  const isPlainInItsOwnContext = Object.getPrototypeOf(Object.getPrototypeOf(instance)) === null;
  return isPlainInItsOwnContext || Object.keys(instance).length > 0;
}

/** Names a value's kind, for an error that must not quote it. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (Array.isArray(value)) return 'a list';
  if (typeof value !== 'object') return `a ${typeof value}`;
  const name = Object.getPrototypeOf(value)?.constructor?.name || tagOf(value);
  return name === 'Object' ? 'an object' : `an instance of ${name}`;
}
