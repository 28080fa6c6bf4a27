import { isObject, keysOf, sameJson } from '../../shared/json.js';
import type { Change, PatchOperation } from '../log/patch.js';
import type { RedactionRules } from '../log/records.js';
import { originsOf } from './item-origins.js';

/** The text that the page gets in place of a value that an agent's `redact` option hides. */
export const REDACTED = '[REDACTED]';

/** Selects values by the name of the field that holds them, at any depth. Prose is not scanned. */
export interface RedactionPolicy {
  readonly fields?: readonly string[];
  /** Tested against field names. */
  readonly patterns?: readonly RegExp[];
}

/** Every rule that any agent of a thread has brought to it. */
export class Redaction {
  readonly #fields = new Set<string>();
  readonly #patterns = new Map<string, RegExp>();

  get isActive(): boolean {
    return this.#fields.size + this.#patterns.size > 0;
  }

  get rules(): RedactionRules {
    const patterns = [...this.#patterns.values()].map(({ source, flags }) => [source, flags] as const);
    return { fields: [...this.#fields], patterns };
  }

  add({ fields, patterns }: RedactionRules): void {
    for (const field of fields) this.#fields.add(field);
    for (const pattern of patterns) this.#patterns.set(String(pattern), new RegExp(...pattern));
  }

  /** The rules of a policy that are not here yet, if there are any. */
  missing(policy: RedactionPolicy | undefined): RedactionRules | undefined {
    const fields = (policy?.fields ?? []).filter((field) => !this.#fields.has(field));
    const patterns = (policy?.patterns ?? [])
      // With `g` or `y`, a pattern's test depends on the test before.
      .map(({ source, flags }) => [source, flags.replace(/[gy]/g, '')] as const)
      .filter((pattern) => !this.#patterns.has(String(pattern)));
    return fields.length + patterns.length > 0 ? { fields, patterns } : undefined;
  }

  /** A copy that also follows `policy`. */
  with(policy: RedactionPolicy): Redaction {
    const copy = new Redaction();
    for (const rules of [this.rules, this.missing(policy)]) if (rules) copy.add(rules);
    return copy;
  }

  hides(field: string): boolean {
    if (this.#fields.has(field)) return true;
    for (const pattern of this.#patterns.values()) if (pattern.test(field)) return true;
    return false;
  }

  value<T>(value: T): T {
    if (!this.isActive) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item)) as T;
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, this.hides(key) ? REDACTED : this.value(item)]);
    return Object.fromEntries(entries);
  }

  /** A JSON Schema without the defaults that hold a hidden value. A field that the page leaves out still gets its default. */
  schema<T>(node: T, isHidden = false): T {
    if (Array.isArray(node)) return node.map((item) => this.schema(item, isHidden)) as T;
    if (!this.isActive || !isObject(node)) return node;
    const entries = Object.entries(node).flatMap(([key, item]) => {
      if (key === 'default') return isHidden || !sameJson(this.value(item), item) ? [] : [[key, item]];
      if (key !== 'properties' || !isObject(item)) return [[key, this.schema(item, isHidden)]];
      const fields = Object.entries(item).map(([name, field]) => [
        name,
        this.schema(field, isHidden || this.hides(name)),
      ]);
      return [[key, Object.fromEntries(fields)]];
    });
    return Object.fromEntries(entries);
  }

  /** The change between the two redacted values; undefined if they are the same. */
  change(change: Change): Change | undefined {
    if ('snapshot' in change) return { snapshot: this.value(change.snapshot) };
    if (!this.isActive) return change.patch.length > 0 ? change : undefined;
    const patch = change.patch.flatMap((operation): PatchOperation | [] => {
      const path = keysOf(operation.path);
      const hiddenAt = path.findIndex((field) => this.hides(field));
      if (hiddenAt < 0) return 'value' in operation ? { ...operation, value: this.value(operation.value) } : operation;
      if (hiddenAt < path.length - 1 || operation.op === 'replace' || operation.op === 'splice') return [];
      return 'value' in operation ? { ...operation, value: REDACTED } : operation;
    });
    return patch.length > 0 ? { patch } : undefined;
  }

  /** Puts the real values back where a page has returned the placeholder. One that stands for nothing is dropped. */
  restore(sent: unknown, real: unknown): unknown {
    if (!JSON.stringify(sent)?.includes(REDACTED)) return sent;
    if (Array.isArray(sent)) {
      const items = Array.isArray(real) ? real : [];
      return originsOf(sent, this.value(items)).map((origin, i) => this.restore(sent[i], items[origin]));
    }
    if (!isObject(sent)) return sent;
    const entries = Object.entries(sent).flatMap(([key, item]) => {
      const held = isObject(real) && Object.hasOwn(real, key) ? real[key] : undefined;
      // The page may have loaded the thread under a rule that is not stored with it yet, so any known field counts.
      const isPlaceholder = item === REDACTED && (held !== undefined || this.hides(key));
      if (isPlaceholder) return held === undefined ? [] : [[key, held]];
      return [[key, this.restore(item, held)]];
    });
    return Object.fromEntries(entries);
  }
}

export function mergePolicies(policies: readonly (RedactionPolicy | undefined)[]): RedactionPolicy {
  return {
    fields: [...new Set(policies.flatMap((policy) => policy?.fields ?? []))],
    patterns: [...new Set(policies.flatMap((policy) => policy?.patterns ?? []))],
  };
}
