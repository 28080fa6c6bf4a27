/** A misspelt option would be ignored in silence, and some of them decide who must approve a call. */
export function assertKnownOptions(owner: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((option) => !known.includes(option));
  if (unknown === undefined) return;
  throw new TypeError(`${owner} has the unknown option \`${unknown}\`. Its options are ${known.join(', ')}.`);
}

export function assertFunctions(owner: string, options: Record<string, unknown>): void {
  assertEach(owner, options, 'a function', (value) => typeof value === 'function');
}

/** The text 'false', as an environment variable gives it, would count as true. */
export function assertBooleans(owner: string, options: Record<string, unknown>): void {
  assertEach(owner, options, 'true or false', (value) => typeof value === 'boolean');
}

export function assertAboveZero(owner: string, options: Record<string, unknown>): void {
  assertEach(owner, options, 'a number above 0', (value) => typeof value === 'number' && value > 0);
}

export function assertEach(
  owner: string,
  options: object,
  expected: string,
  isValid: (value: unknown) => boolean,
): void {
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && !isValid(value)) throw new TypeError(`The \`${name}\` of ${owner} must be ${expected}.`);
  }
}
