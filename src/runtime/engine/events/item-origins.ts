import { isObject } from '../../shared/json.js';
import { canonicalJson } from '../json.js';

/**
 * For each item of a list that a page has sent back, its index in the list that the page was shown, or -1. The page may
 * have moved, removed or edited items, and a hidden value must never land in another item than its own.
 */
export function originsOf(sent: readonly unknown[], shown: readonly unknown[]): number[] {
  const byLook = indexBy(shown, (item) => [canonicalJson(item)]);
  const origins = sent.map((item) => byLook.get(canonicalJson(item))?.shift() ?? -1);
  const taken = new Set(origins);

  // An edited item is known by the fields that it shares with one shown item alone. Its id comes first, since another
  // field, such as a position, may have passed to it from another item.
  for (const keysOf of [idOf, fieldsOf]) {
    const byKey = indexBy(shown, keysOf);
    for (const [i, item] of sent.entries()) {
      if (origins[i] !== -1) continue;
      const owners = keysOf(item).flatMap((key) => (byKey.get(key)?.length === 1 ? (byKey.get(key) ?? []) : []));
      const [origin, rival] = new Set(owners.filter((owner) => !taken.has(owner)));
      if (origin === undefined || rival !== undefined) continue;
      origins[i] = origin;
      taken.add(origin);
    }
  }
  // Failing that, by its place, if no item came or went.
  return origins.map((origin, i) => (origin === -1 && sent.length === shown.length && !taken.has(i) ? i : origin));
}

function idOf(item: unknown): string[] {
  return isObject(item) && item.id !== undefined ? [canonicalJson(item.id)] : [];
}

function fieldsOf(item: unknown): string[] {
  return isObject(item) ? Object.entries(item).map(canonicalJson) : [];
}

function indexBy(items: readonly unknown[], keysOf: (item: unknown) => string[]): Map<string, number[]> {
  const index = new Map<string, number[]>();
  for (const [i, item] of items.entries()) {
    for (const key of keysOf(item)) if (!index.get(key)?.push(i)) index.set(key, [i]);
  }
  return index;
}
