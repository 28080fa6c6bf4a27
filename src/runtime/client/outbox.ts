import type { ResumeEntry, UserMessage } from '@ag-ui/core';
import type { RunRequest } from './exchanges.js';
import type { FrontendCalls } from './frontend-calls.js';
import { failedReply, newId } from './messages.js';
import { callIdOf } from './open-work.js';
import type { ThreadModel } from './thread-model.js';

/** The request itself is at fault, so sending its messages along with the next would only fail that too. */
const REFUSED_FOR_GOOD = [400, 413, 422];

/** What the person has done that no server has yet, and the next request to make of it. */
export class Outbox {
  queued: readonly UserMessage[] = [];
  /** The latest request, if no server began it. Its messages still show. */
  unsent: RunRequest | undefined;
  readonly #model: ThreadModel;
  readonly #calls: FrontendCalls;
  /** Messages that were typed during a run. They do not cancel a question that the person had not yet seen. */
  readonly #patient = new WeakSet<UserMessage>();
  /** Interrupts that a stop has dismissed, which a plain server learns of with the next request. */
  #dismissed: readonly ResumeEntry[] = [];

  constructor(model: ThreadModel, calls: FrontendCalls) {
    this.#model = model;
    this.#calls = calls;
  }

  enqueue(message: UserMessage, isPatient: boolean): void {
    this.queued = [...this.queued, message];
    if (isPatient) this.#patient.add(message);
  }

  next(isHosted: boolean): RunRequest | undefined {
    const { open } = this.#model;
    const { handed, unanswered, isHandling } = this.#calls;
    const isAnswered =
      open.interrupts.length > 0
        ? open.answers.length === open.interrupts.length
        : handed.length > 0 && unanswered.length === 0;
    if (isAnswered) return this.#request({ resume: open.answers });

    const isWaiting = open.interrupts.length > 0 || unanswered.length > 0;
    if (this.queued.length === 0 || isHandling) return undefined;
    if (isWaiting && this.queued.every((message) => this.#patient.has(message))) return undefined;
    const messages = isWaiting ? this.queued : this.queued.slice(0, 1);
    this.queued = this.queued.slice(messages.length);
    return this.newTurn({ messages }, isHosted);
  }

  /** A request that leaves behind whatever the turn before is still waiting for. */
  newTurn(fields: Partial<RunRequest>, isHosted: boolean): RunRequest {
    const model = this.#model;
    const earlier = this.unsent?.messages ?? [];
    const isRefused = REFUSED_FOR_GOOD.includes(model.error?.status ?? 0);
    if (isRefused)
      model.transcript.setMessages(
        model.transcript.messages.filter(({ id }) => !earlier.some((each) => each.id === id)),
      );
    if (!isHosted) this.#closeCalls();
    const messages = [...(isRefused ? [] : earlier), ...(fields.messages ?? [])];
    const request = this.#request({
      replaces: this.unsent?.replaces,
      ...fields,
      messages,
      resume: this.#everyAnswer(),
    });
    model.startTurn(messages);
    return request;
  }

  #request(fields: Partial<RunRequest>): RunRequest {
    const { open } = this.#model;
    const replies = [...(this.unsent?.replies ?? []), ...this.#calls.replies.values()];
    this.#calls.replies.clear();
    open.calls = open.calls.filter(({ stage }) => stage !== 'handed');
    if (fields.resume) open.setAnswers(fields.resume);
    return { runId: newId(), replies, ...fields, resume: [...this.#dismissed, ...(fields.resume ?? [])] };
  }

  accepted(request: RunRequest): void {
    this.unsent = undefined;
    this.#dismissed = [];
    this.#model.open.resume(request.resume ?? []);
  }

  /** A stop, where the page keeps the history. */
  dismiss(): void {
    const { open } = this.#model;
    this.#closeCalls();
    open.setAnswers([]);
    const cancelled = this.#everyAnswer();
    this.#dismissed = [...this.#dismissed, ...cancelled];
    open.resume(cancelled);
    open.clear();
  }

  /** A plain server expects a tool message for each call that it handed over or broke off. */
  #closeCalls(): void {
    const model = this.#model;
    const gated = model.open.interrupts.map(callIdOf);
    const waiting = this.#calls.unanswered.map(({ id }) => id);
    for (const { id, stage } of model.open.calls) {
      if (gated.includes(id) || (stage === 'handed' && !waiting.includes(id))) continue;
      if (model.unansweredCall(id)) model.showReply(failedReply(id, 'cancelled', 'The call was cancelled.'));
      model.open.forget(id);
    }
  }

  #everyAnswer(): ResumeEntry[] {
    const { interrupts, answers } = this.#model.open;
    return interrupts.map(
      ({ id }) => answers.find(({ interruptId }) => interruptId === id) ?? { interruptId: id, status: 'cancelled' },
    );
  }
}
