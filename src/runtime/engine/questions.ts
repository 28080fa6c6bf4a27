import type { Question } from './definitions.js';
import type { Execution } from './execution.js';
import type { Frame } from './frame.js';
import { signatureOf } from './journal.js';
import { isObject, toJson } from './json.js';
import { failedCall, type Outcome } from './outcomes.js';
import type { RecordOf, StepMark } from './records.js';
import { parked } from './scheduling.js';
import { type Checked, check, jsonSchemaOf } from './schemas.js';
import type { Ask, Call } from './turn.js';

type AnyQuestion = Question<Parameters<typeof check>[0]>;
type Raised = RecordOf<'interrupt'>;

export function raise({ writer, environment }: Execution, interrupt: Omit<Raised, 'type'>): void {
  const { interruptTtlMs: ttl, now } = environment;
  writer.append({ ...interrupt, type: 'interrupt', expiresAt: ttl === undefined ? undefined : now() + ttl });
}

/** Under the same id, and without its mark: a replay asks for it only once. */
export function raiseAgain(execution: Execution, ask: Ask, error?: string): void {
  raise(execution, { ...ask.raised, nth: undefined, idleMs: undefined, error, editedArgs: editIn(ask) });
}

export function editIn({ raised, answer }: Ask): unknown {
  const payload = raised.kind === 'question' ? undefined : answer?.payload;
  return isObject(payload) && isObject(payload.editedArgs) ? payload.editedArgs : undefined;
}

/** `run.ask` */
export async function askStep(frame: Frame, question: AnyQuestion): Promise<Outcome> {
  const { execution } = frame;
  const signature = signatureOf('interrupt', question.message);
  const mark = frame.mark(signature);
  const entry = execution.journal.request(signature, mark);
  const ask = entry && execution.turn.asks.get((entry.record as Raised).id);
  let finished = entry?.finished?.promise;
  if (!finished) {
    await frame.live();
    const answered = await execution.work(() => takeAnswer(frame, question, ask, mark));
    if (!answered) return execution.wait();
    finished = execution.finish(answered);
  }
  await frame.receive(finished);
  return asSchemaOutput(question, ask?.outcome);
}

/** `ask` in a tool's body, matched by its place among the call's questions. Undefined means: wait for the person. */
export async function askInTool(
  frame: Frame,
  call: Call,
  index: number,
  question: AnyQuestion,
): Promise<Outcome | undefined> {
  const ask = frame.execution.turn.asks.get(call.questions[index] ?? '');
  if (!ask?.outcome) {
    const answered = await takeAnswer(frame, question, ask, { scope: frame.scope.id, callId: call.id });
    if (!answered) return undefined;
    frame.execution.writer.append(answered);
  }
  return asSchemaOutput(question, ask?.outcome);
}

/** The record of a valid answer. Without one, the question is left open. */
async function takeAnswer(
  frame: Frame,
  question: AnyQuestion,
  ask: Ask | undefined,
  place: Partial<StepMark> & { callId?: string },
): Promise<RecordOf<'answered'> | undefined> {
  const { execution } = frame;
  const answer = ask?.answer;
  const checked = answer?.status === 'resolved' ? await checkAnswer(question, answer.payload) : undefined;
  if (frame.closed) return undefined;
  if (!ask) {
    const schema = question.schema ? jsonSchemaOf(question.schema) : { type: 'string' };
    raise(execution, {
      ...place,
      id: execution.environment.newId('int'),
      kind: 'question',
      message: question.message,
      schema,
    });
  } else if (checked && !checked.ok) raiseAgain(execution, ask, checked.problem);
  else if (answer) {
    const refusal = failedCall(
      answer.status === 'expired' ? 'approval-expired' : 'cancelled',
      'The question was not answered.',
    );
    return { type: 'answered', id: answer.id, outcome: checked ? { ok: true, value: answer.payload } : refusal };
  }
  return undefined;
}

async function checkAnswer({ schema }: AnyQuestion, payload: unknown): Promise<Checked> {
  if (schema) return check(schema, toJson(payload));
  return typeof payload === 'string' ? { ok: true, value: payload } : { ok: false, problem: 'Expected a string.' };
}

// The log holds the answer as it was sent, since a schema's output need not be JSON.
async function asSchemaOutput(question: AnyQuestion, outcome: Outcome | undefined): Promise<Outcome> {
  if (!outcome) return parked();
  if (!outcome.ok) return outcome;
  const checked = await checkAnswer(question, outcome.value);
  return checked.ok ? checked : failedCall('invalid-output', checked.problem);
}
