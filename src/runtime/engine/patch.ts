import { isObject, type JsonObject, sameJson, toJson } from './json.js';

export type PatchOperation =
  | { readonly op: 'add' | 'replace'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string };

/** A value given whole, or as RFC 6902 operations on the one before. */
export type Change = { readonly snapshot: unknown } | { readonly patch: readonly PatchOperation[] };

export function applyChange(value: unknown, change: Change): unknown {
  if ('snapshot' in change) return change.snapshot;
  return change.patch.reduce((patched, operation) => applyAt(patched, keysOf(operation.path), operation), value);
}

/** The keys that a JSON Pointer names. */
export const keysOf = (path: string): string[] =>
  path
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));

const pathTo = (path: string, key: string): string => `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

/** Applies only what `diff` writes, so it needs none of a client's checks. */
function applyAt(parent: unknown, [key, ...deeper]: string[], operation: PatchOperation): unknown {
  if (key === undefined) return 'value' in operation ? operation.value : undefined;
  if (typeof parent !== 'object' || !parent)
    throw new Error(`A patch changes "${operation.path}", which has no parent.`);
  const op = deeper.length > 0 ? 'replace' : operation.op;
  const value = applyAt((parent as JsonObject)[key], deeper, operation);
  if (Array.isArray(parent))
    return parent.toSpliced(Number(key), op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
  if (op !== 'remove') return { ...parent, [key]: value };
  const { [key]: _removed, ...rest } = parent as JsonObject;
  return rest;
}

/** Undefined if the two are equal as JSON. Branches that they share are skipped unread. */
export function changeBetween(before: unknown, after: unknown): Change | undefined {
  const patch: PatchOperation[] = [];
  diff(before, after, '', patch);
  if (patch.length === 0) return undefined;
  return patch[0]?.path === '' ? { snapshot: asStored(after) } : { patch };
}

const asStored = (value: unknown): unknown => toJson(value) ?? null;

/** Patch libraries, stock clients' included, refuse or misread these keys, so an object that has one goes whole. */
const AWKWARD_KEYS = ['__proto__', 'constructor', '-'];
const isPatchable = (value: unknown): value is JsonObject =>
  isObject(value) && !value.toJSON && !AWKWARD_KEYS.some((key) => Object.hasOwn(value, key));

function diff(before: unknown, after: unknown, path: string, patch: PatchOperation[]): void {
  if (before === after) return;
  if (Array.isArray(before) && Array.isArray(after)) diffArrays(before, after, path, patch);
  else if (isPatchable(before) && isPatchable(after)) diffObjects(before, after, path, patch);
  else {
    const value = asStored(after);
    if (!sameJson(before, value)) patch.push({ op: 'replace', path, value });
  }
}

function diffObjects(before: JsonObject, after: JsonObject, path: string, patch: PatchOperation[]): void {
  for (const key of Object.keys(before)) {
    if (Object.hasOwn(after, key) && after[key] !== undefined) continue;
    patch.push({ op: 'remove', path: pathTo(path, key) });
  }
  for (const [key, value] of Object.entries(after)) {
    if (value === undefined || value === before[key]) continue;
    if (Object.hasOwn(before, key)) diff(before[key], value, pathTo(path, key), patch);
    else patch.push({ op: 'add', path: pathTo(path, key), value: asStored(value) });
  }
}

function diffArrays(before: unknown[], after: unknown[], path: string, patch: PatchOperation[]): void {
  // Matching the tails first makes an insertion or a removal one operation, wherever it is.
  let beforeEnd = before.length;
  let afterEnd = after.length;
  if (beforeEnd !== afterEnd) {
    while (beforeEnd > 0 && afterEnd > 0 && sameJson(before[beforeEnd - 1], after[afterEnd - 1])) {
      beforeEnd--;
      afterEnd--;
    }
  }
  const shared = Math.min(beforeEnd, afterEnd);
  for (let i = 0; i < shared; i++) if (before[i] !== after[i]) diff(before[i], after[i], `${path}/${i}`, patch);
  for (let i = beforeEnd - 1; i >= shared; i--) patch.push({ op: 'remove', path: `${path}/${i}` });
  for (let i = shared; i < afterEnd; i++) patch.push({ op: 'add', path: `${path}/${i}`, value: asStored(after[i]) });
}
