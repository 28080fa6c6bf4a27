import type { ScriptMessage, ScriptRule } from './script.js';

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
/** Accents, vowel points and apostrophes, which people leave out. The marks of Hindi or Thai make another word. */
const OPTIONAL_SIGNS = /(?=\p{M})[\p{sc=Inherited}\p{sc=Arabic}\p{sc=Hebrew}]|['’]/gu;
/** Their marks are no accents: カード is a card, and カート a cart. */
const VOICED_KANA = /.(?:\u3099|\u309a)/gu;

/** Tests a `when` on one message. It gives undefined, or else a regular expression's match and groups, or nothing. */
export function matcherOf(input: string, message: ScriptMessage): (when: ScriptRule['when']) => string[] | undefined {
  const said = [...new Set(wordsOf(input))];
  return (when) => {
    if (typeof when === 'function') {
      const verdict: unknown = when(input, message);
      // A promise would count as a match, whatever it came to.
      if (verdict instanceof Promise) throw new TypeError('`when` cannot be async. Decide in a step, which can be.');
      return verdict ? [] : undefined;
    }
    for (const pattern of [when].flat()) {
      const match =
        typeof pattern === 'string' ? hasWords(said, wordsOf(pattern)) && [] : stateless(pattern).exec(input);
      if (match) return match;
    }
    return undefined;
  };
}

export function stateless({ source, flags }: RegExp): RegExp {
  return new RegExp(source, flags.replace(/[gy]/g, ''));
}

export function hasWords(said: readonly string[], words: readonly string[]): boolean {
  return words.every((word) => said.some((other) => isFormOf(word, other)));
}

// A short word must match whole, or "hi" would match "history". Some scripts put no spaces between words.
function isFormOf(word: string, said: string): boolean {
  return said.includes(word) && (said === word || (word.length > 3 && said.startsWith(word)) || isUnspaced(word));
}

export const isUnspaced = (word: string): boolean => UNSPACED.test(word);

export function wordsOf(text: string): string[] {
  return (
    text
      .normalize('NFKD')
      .replace(VOICED_KANA, (kana) => kana.normalize('NFC'))
      .replace(OPTIONAL_SIGNS, '')
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []
  );
}
