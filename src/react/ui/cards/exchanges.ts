// A transcript holds neither questions nor answers, so the chat keeps its own note of those that it has shown.

import type { ResumeEntry } from '@ag-ui/core';
import { approves } from '../../../runtime/client/interrupts.js';
import { isObject, sameJson } from '../../../runtime/shared/json.js';
import type { InterruptHandle } from '../../index.js';
import { type Field, isSecret, titleOf } from './fields.js';
import { answerFormOf, isApproval, questionOf } from './interrupts.js';

export interface Exchange {
  /** The interrupt's. */
  readonly id: string;
  /** For an approval of a call, the message that holds the call. Otherwise the last message when it was asked. */
  readonly messageId: string | undefined;
  readonly callId?: string | undefined;
  readonly question: string;
  readonly outcome?: 'approved' | 'edited' | 'denied' | 'answered' | 'skipped' | undefined;
  /** The answer, as it is shown. */
  readonly shown?: unknown;
}

export function exchangeOf(interrupt: InterruptHandle, messageId: string | undefined, answer?: ResumeEntry): Exchange {
  const approval = isApproval(interrupt);
  const callId = approval ? interrupt.toolCall?.id : undefined;
  const asked = { id: interrupt.id, messageId, callId, question: callId ? '' : questionOf(interrupt) };
  if (!answer) return asked;
  const { status, payload } = answer;
  if (status !== 'resolved') return { ...asked, outcome: approval ? 'denied' : 'skipped' };
  if (!approval) return { ...asked, outcome: 'answered', shown: shownOf(answerFormOf(interrupt), payload) };
  if (!approves(answer)) return { ...asked, outcome: 'denied' };
  return { ...asked, outcome: payload.editedArgs ? 'edited' : 'approved' };
}

/** Choices by their titles, and no secrets. */
function shownOf(field: Field, value: unknown): unknown {
  if (isSecret(field)) return '••••••';
  if (field.kind === 'choices' && Array.isArray(value))
    return value.map((item) => shownOf({ ...field, kind: 'choice' }, item));
  const choice = field.choices.find((each) => sameJson(each.value, value));
  if (choice) return titleOf(choice);
  if (field.kind !== 'object' || !isObject(value)) return value;
  const given = field.fields.filter(({ name }) => value[name] !== undefined);
  return Object.fromEntries(given.map((each) => [each.name, shownOf(each, value[each.name])]));
}
