import { memorySessions } from '../../storage/memory-sessions.js';
import type { Locals } from '../engine/definitions.js';
import type { Attachment, RunEvent, RunSettlement, UserContent } from '../engine/events/events.js';
import { StandardChanges } from '../engine/events/standard-changes.js';
import type { TurnRequest } from '../engine/log/command.js';
import { inlineBytes, isInline } from '../shared/files.js';
import { toJson } from '../shared/json.js';
import { assertKnownOptions } from '../shared/option-checks.js';
import { deferred } from '../shared/waiting.js';
import { invalidInput } from './host-error.js';
import { HOST_OPTIONS, type HostOptions, NO_LOCALS, settingsOf } from './host-options.js';
import { assertThread } from './threads/command-checks.js';
import type { Subscriber } from './threads/subscriber.js';
import { ThreadService } from './threads/thread-service.js';

export interface AgentRunnerOptions extends HostOptions {
  /** `served` lets the model and listeners read what a tool throws. Default: `withheld`. */
  readonly toolErrors?: 'withheld' | 'served';
}

export interface RunnerRequest extends Omit<TurnRequest, 'messages' | 'replaces'> {
  readonly threadId: string;
  /** Default: a new one. A repeated id starts no second turn. */
  readonly runId?: string;
  readonly principal?: string;
  readonly message?: UserContent;
  /** For tools, an agent's `run` and the factory. They are never stored. */
  readonly locals?: Locals;
  /** Hears the run's events in order, redacted. */
  readonly onEvent?: (event: RunEvent) => void;
  /** Cancels the run. */
  readonly signal?: AbortSignal;
}

export interface AgentRunner {
  /** Starts a turn with `message`, or resumes one with `answers` or `replies`. It rejects only if the run cannot start. */
  run(request: RunnerRequest): Promise<RunSettlement>;
  /** The bytes of an attachment that an event has named. Undefined if the thread does not have them. */
  readFile(thread: Pick<RunnerRequest, 'threadId' | 'principal'>, file: Attachment): Promise<Uint8Array | undefined>;
}

/**
 * Runs an agent without HTTP, for a script, a queue or a transport of your own. Threads are kept in memory unless you pass
 * `sessions`.
 *
 * @example
 * const runner = agentRunner({ agent });
 * const { kind, result } = await runner.run({ threadId: 't-1', message: 'Where is order o-7?' });
 */
export function agentRunner(options: AgentRunnerOptions): AgentRunner {
  assertKnownOptions('The runner', options, [...HOST_OPTIONS, 'toolErrors']);
  const { sessions = memorySessions(), namespace = '' } = options;
  const settings = settingsOf(options, options.toolErrors === 'served');
  const service = new ThreadService({ ...options, sessions }, settings);
  options.approvals?.attach?.(sessions, namespace);

  return {
    async run({ threadId, runId = settings.newId('run'), principal = '', locals = NO_LOCALS, ...request }) {
      const { message, answers, replies, frontendTools, state, context, regenerate, onEvent, signal } = request;
      assertThread({ threadId, principal });
      if ('messages' in request) throw invalidInput('messages', 'is not read. Pass the new one as `message`');
      const settled = deferred<RunSettlement>();
      const hear = (event: RunEvent) => {
        try {
          onEvent?.(event);
        } catch (error) {
          settings.onError(error);
        }
      };
      const changes = new StandardChanges();
      const subscriber: Subscriber = {
        signal: new AbortController().signal,
        open(opening) {
          const { state } = changes.open(opening);
          if (state !== undefined) hear({ type: 'state', change: { snapshot: state } });
        },
        event: (event) => changes.convert([event]).forEach(hear),
        status() {},
        settle: settled.resolve,
        close() {},
      };
      const messages = message === undefined ? [] : [{ id: settings.newId('msg'), content: message }];
      const command = toJson({ id: runId, messages, answers, replies, frontendTools, state, context, regenerate });
      await service.submit({ thread: { principal, threadId }, locals }, { command, signal }, { subscriber });
      return settled.promise;
    },
    async readFile({ threadId, principal = '' }, { source }) {
      return isInline(source) ? inlineBytes(source) : service.reader({ threadId, principal }).file(source.value);
    },
  };
}
