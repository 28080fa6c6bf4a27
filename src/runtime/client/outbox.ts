import type { Interrupt, Message, ResumeEntry, UserMessage } from '@ag-ui/core';
import type { Endpoint } from './endpoint.js';
import { AgUiError } from './errors.js';
import type { RunRequest } from './exchanges.js';
import type { FrontendCalls } from './frontend-calls.js';
import { failedReply } from './messages.js';
import { callIdOf } from './open-work.js';
import type { ThreadModel } from './thread-model.js';

/** The request itself is at fault, so sending its messages along with the next would only fail that too. */
const REFUSED_FOR_GOOD = [400, 413, 422];

/** What the person has done that no server has yet, and the requests that come of it. */
export class Outbox {
  queued: readonly UserMessage[] = [];
  /** The latest request, if no server began it. Its messages still show. */
  unsent: RunRequest | undefined;
  readonly #endpoint: Endpoint;
  readonly #model: ThreadModel;
  readonly #calls: FrontendCalls;
  /** Messages that were typed during a run. They do not cancel a question that the person had not yet seen. */
  readonly #patient = new WeakSet<UserMessage>();
  /** Interrupts that a stop has dismissed, which a plain server learns of with the next request. */
  #dismissed: readonly ResumeEntry[] = [];
  #failedAnswers: readonly ResumeEntry[] = [];

  constructor(endpoint: Endpoint, model: ThreadModel, calls: FrontendCalls) {
    this.#endpoint = endpoint;
    this.#model = model;
    this.#calls = calls;
  }

  enqueue(message: UserMessage, isPatient: boolean): void {
    this.queued = [...this.queued, message];
    if (isPatient) this.#patient.add(message);
  }

  next(): RunRequest | undefined {
    const { interrupts, answers } = this.#model.open;
    const { handed, unanswered, isHandling } = this.#calls;
    const isWaiting = interrupts.length > 0 ? answers.length < interrupts.length : unanswered.length > 0;
    if (!isWaiting && interrupts.length + handed.length > 0) return this.#request({ resume: answers });
    if (this.queued.length === 0 || isHandling) return undefined;
    if (isWaiting && this.queued.every((message) => this.#patient.has(message))) return undefined;
    const messages = isWaiting ? this.queued : this.queued.slice(0, 1);
    this.queued = this.queued.slice(messages.length);
    return this.#newTurn({ messages });
  }

  /** The last request once more. A plain server is sent the history up to the last message of one of these roles. */
  again(roles: readonly Message['role'][]): RunRequest | undefined {
    const { transcript, open } = this.#model;
    const { messages } = transcript;
    if (this.unsent) return this.unsent;
    if (open.interrupts.length > 0) {
      for (const entry of this.#failedAnswers) open.answer(entry);
      return undefined;
    }
    if (!messages.some(({ role }) => role === 'user')) return undefined;
    if (!this.#endpoint.isHosted) {
      transcript.setMessages(messages.slice(0, messages.findLastIndex(({ role }) => roles.includes(role)) + 1));
      open.clear();
    }
    return this.#newTurn({ regenerate: true });
  }

  replace(messageId: string, message: UserMessage, keepsAttachments: boolean): RunRequest | undefined {
    const { transcript } = this.#model;
    const at = transcript.messages.findIndex(({ id, role }) => id === messageId && role === 'user');
    if (at < 0) {
      this.#model.error = new AgUiError(
        'ERR_MESSAGE_NOT_FOUND',
        '`edit` takes the id of a user message in this thread.',
      );
      return undefined;
    }
    const old = transcript.messages[at]?.content;
    const kept = keepsAttachments && Array.isArray(old) ? old.filter(({ type }) => type !== 'text') : [];
    const text = message.content;
    const content: UserMessage['content'] =
      typeof text === 'string' && kept.length > 0 ? [{ type: 'text', text }, ...kept] : text;
    const replaces = this.unsent?.messages?.some(({ id }) => id === messageId) ? this.unsent.replaces : messageId;
    this.unsent = undefined;
    this.#calls.abort();
    this.dismiss();
    transcript.setMessages(transcript.messages.slice(0, at));
    return this.#newTurn({ messages: [{ ...message, content }], replaces });
  }

  accepted(request: RunRequest): void {
    this.unsent = undefined;
    this.#dismissed = [];
    this.#model.open.resume(request.resume ?? []);
  }

  /** If a request has failed, the interrupts that it was to answer can be answered again. */
  ended({ isAccepted, resume = [] }: RunRequest, answered: readonly Interrupt[]): void {
    const model = this.#model;
    this.#failedAnswers = model.error ? resume : [];
    if (!isAccepted) model.open.setAnswers([]);
    else if (model.error && !this.#endpoint.isHosted && !model.progress.outcome) {
      model.open.setInterrupts(answered.filter(({ toolCallId }) => !toolCallId || model.unansweredCall(toolCallId)));
    }
  }

  /** Gives up what the turn is waiting for, without a request. */
  dismiss(): void {
    const { open } = this.#model;
    this.#closeCalls();
    open.setAnswers([]);
    const cancelled = this.#everyAnswer();
    if (!this.#endpoint.isHosted) this.#dismissed = [...this.#dismissed, ...cancelled];
    open.resume(cancelled);
    open.clear();
  }

  /** A request that leaves behind whatever the turn before is still waiting for. */
  #newTurn(fields: Partial<RunRequest>): RunRequest {
    const model = this.#model;
    const earlier = this.unsent?.messages ?? [];
    const isRefused = REFUSED_FOR_GOOD.includes(model.error?.status ?? 0);
    if (isRefused)
      model.transcript.setMessages(
        model.transcript.messages.filter(({ id }) => !earlier.some((each) => each.id === id)),
      );
    if (!this.#endpoint.isHosted) this.#closeCalls();
    const messages = [...(isRefused ? [] : earlier), ...(fields.messages ?? [])];
    model.startTurn(messages);
    return this.#request({ replaces: this.unsent?.replaces, ...fields, messages, resume: this.#everyAnswer() });
  }

  #request(fields: Partial<RunRequest> & { resume: readonly ResumeEntry[] }): RunRequest {
    const { open } = this.#model;
    const replies = [...(this.unsent?.replies ?? []), ...this.#calls.replies.values()];
    this.#calls.replies.clear();
    open.calls = open.calls.filter(({ stage }) => stage !== 'handed');
    open.setAnswers(fields.resume);
    return { runId: this.#endpoint.newId(), replies, ...fields, resume: [...this.#dismissed, ...fields.resume] };
  }

  /** A plain server expects a tool message for each call that it handed over or broke off. */
  #closeCalls(): void {
    const model = this.#model;
    const gated = model.open.interrupts.map(callIdOf);
    const waiting = this.#calls.unanswered.map(({ id }) => id);
    for (const { id, stage } of model.open.calls) {
      if (gated.includes(id) || (stage === 'handed' && !waiting.includes(id))) continue;
      if (model.unansweredCall(id))
        model.showReply(failedReply(this.#endpoint.newId(), id, 'cancelled', 'The call was cancelled.'));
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
