import { REDACTED, type Redaction } from '../engine/events/redaction.js';
import { isString, parseJson } from '../shared/json.js';

const FIELD = /(?<!\\)("[^"\\\n]*(?:\\.[^"\\\n]*)*")\s*:\s*/g;

/**
 * A text with the JSON in it redacted: a structured output, a sub-agent's input, or calls that a prompt has written out.
 * It goes by the fields' names and parses nothing whole, since a text may hold many values, and some of them cut short.
 */
export function redactedText(text: string, redaction: Redaction): string {
  if (!redaction.isActive) return text;
  let shown = '';
  let done = 0;
  for (const { 0: match, 1: quoted = '', index } of text.matchAll(FIELD)) {
    const from = index + match.length;
    const field = String(parseJson(quoted));
    const isHidden = redaction.hides(field);
    // The arguments of a call that is too long for a prompt become a string in this field.
    const isExcerpt = field === 'excerpt' && text[from] === '"';
    if (from < done || !(isHidden || isExcerpt)) continue;
    const to = valueEnd(text, from);
    const excerpt = isHidden ? undefined : parseJson(text.slice(from, to));
    const value = isString(excerpt) ? redactedText(excerpt, redaction) : REDACTED;
    // A value that was cut in the middle may seem to end inside the name of the next.
    if (index >= done) shown += text.slice(done, from) + JSON.stringify(value);
    done = to;
  }
  return shown + text.slice(done);
}

/** Where the JSON value that begins at `from` ends, or the text if that ends first. */
function valueEnd(text: string, from: number): number {
  let depth = 0;
  let inString = false;
  for (let at = from; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '\\') at++;
    else if (char === '"') {
      inString = !inString;
      if (!inString && depth === 0) return at + 1;
    } else if (inString) continue;
    else if ('{['.includes(char)) depth++;
    else if (depth === 0 && /[\s,}\]]/.test(char)) return at;
    else if ('}]'.includes(char) && --depth === 0) return at + 1;
  }
  return text.length;
}
