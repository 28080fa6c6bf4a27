import { isQuestion } from '../../../runtime/client/interrupts.js';
import type { InterruptHandle } from '../../index.js';
import { type Field, formOf, isSecret, titleOf } from './fields.js';

/** Whether `{ approved }` is a whole answer. Any other interrupt gets a form that is made from its schema. */
export function isApproval(interrupt: InterruptHandle): boolean {
  const { responseSchema: schema } = interrupt;
  if (isQuestion(interrupt)) return false;
  if (!schema || Object.keys(schema).length === 0) return true;
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  return Boolean(schema.properties?.approved) && required.every((name) => name === 'approved');
}

/** An agui-local host adds the reason for a refusal to the message, for clients that show nothing else. */
export function questionOf({ message = '', error }: InterruptHandle): string {
  const added = ` (${error})`;
  return error && message.endsWith(added) ? message.slice(0, -added.length) : message;
}

export const answerFormOf = ({ responseSchema }: InterruptHandle): Field =>
  formOf(responseSchema ?? { type: 'string' });

/** The answer that a text from the composer gives: the text itself, a number, or the choice that it names. */
export function typedAnswer(form: Field, text: string): { readonly value: unknown } | undefined {
  if (isSecret(form)) return undefined;
  if (form.kind === 'text') return { value: text };
  if (form.kind === 'number') return /^-?\d+(\.\d+)?$/.test(text) ? { value: Number(text) } : undefined;
  const isNamed = (name: unknown) => String(name).toLowerCase() === text.toLowerCase();
  return form.kind === 'choice'
    ? form.choices.find((each) => isNamed(each.value) || isNamed(titleOf(each)))
    : undefined;
}
