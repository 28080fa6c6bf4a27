import type { Interrupt, Message, ResumeEntry, UserMessage } from '@ag-ui/core';
import type { TurnNotice } from '../../shared/notices.js';
import type { Cursor, ThreadActivity, ThreadStatusUpdate, ThreadUpdate, ToolReply } from '../../shared/wire.js';
import type { AgUiError } from '../errors.js';
import type { StreamEvent } from '../stream/stream-event.js';
import { Transcript } from '../stream/transcript.js';
import type { PendingCall, ThreadOptions } from '../types.js';
import { NO_PROGRESS, type Progress } from './progress.js';
import type { StateEdit } from './state-edit.js';

/** All that the page knows of one thread. A snapshot is `pending` laid over `confirmed`. */
export interface ThreadState {
  readonly confirmed: Confirmed;
  readonly pending: readonly Command[];
  readonly link: Link;
  /** A fault of the connection. A run's failure is in `confirmed`, and a command's with the command. */
  readonly error?: AgUiError | undefined;
  /** Why the page has dropped the person's latest action. Nothing else tells them, so it hides any earlier error. */
  readonly fault?: AgUiError | undefined;
}

/** What the server has said. */
export interface Confirmed {
  /** The one part that changes in place, since copying it for each token would cost as much as the thread. */
  readonly transcript: Transcript;
  readonly initial: ThreadOptions;
  readonly cursor?: Cursor | undefined;
  readonly activity: ThreadActivity | 'loading';
  readonly progress: Progress;
  readonly interrupts: readonly Interrupt[];
  /** The calls that have been announced and have no result. */
  readonly openCalls: readonly OpenCall[];
  /** The calls that the server has left for the page to answer. */
  readonly frontendCalls: readonly FrontendCall[];
  readonly queued: readonly UserMessage[];
  readonly notices: readonly TurnNotice[];
  readonly failure?: AgUiError | undefined;
}

export interface OpenCall {
  readonly id: string;
  /** `abandoned`: its run has ended without its result. */
  readonly stage: 'streaming' | 'announced' | 'abandoned';
}

export interface FrontendCall extends PendingCall {
  /** The server did not name it, so it is the page's only if the page has a tool of that name. */
  readonly isUnlisted?: boolean;
}

/** Something that a person, or a frontend tool, has done. */
export type Action =
  /** `dismisses` has the ids of the interrupts and frontend calls that it was typed over. */
  | { readonly kind: 'message'; readonly message: UserMessage; readonly dismisses: readonly string[] }
  | { readonly kind: 'edit'; readonly message: UserMessage; readonly replaces: string }
  /** With `refusal`, the page will not send it, and shows that reason on the interrupt. */
  | { readonly kind: 'answer'; readonly entry: ResumeEntry; readonly refusal?: string | undefined }
  | { readonly kind: 'result'; readonly reply: ToolReply }
  | { readonly kind: 'state'; readonly edit: StateEdit }
  | { readonly kind: 'withdraw'; readonly messageId: string }
  /** `retry` goes on from a failure or an interruption. */
  | { readonly kind: 'regenerate' | 'retry' | 'stop' };

type CommandStatus =
  /** It goes along with the next command. */
  | 'deferred'
  | 'ready'
  /** It waits in the page, for a server that keeps no queue. */
  | 'queued'
  | 'sent'
  /** The server has it, and has yet to show its effect. */
  | 'stored'
  /** It may have arrived; it did not; it must not be sent again as it is. Each of these has an `error`. */
  | 'unknown'
  | 'failed'
  | 'refused';

export type Command<Kind extends Action['kind'] = Action['kind']> = Action & {
  readonly kind: Kind;
  readonly id: string;
  readonly status: CommandStatus;
  /** Where the page was at the time, and its earlier commands that were still on their way. */
  readonly madeAt?: Cursor | undefined;
  readonly after: readonly string[];
  /** The request that it was last sent in. */
  readonly requestId?: string | undefined;
  readonly error?: AgUiError | undefined;
};

export type Link =
  /** The server may know more than the page does. */
  | { readonly phase: 'behind' }
  /** A stream is being read. `news` came meanwhile, and may be of something that the stream will not reach. */
  | { readonly phase: 'open'; readonly news?: Cursor | 'unknown' }
  | { readonly phase: 'idle' }
  /** The last stream broke off, and could not be picked up. */
  | { readonly phase: 'broken' }
  /** Nothing is sent meanwhile. The commands in `obsolete` go with the thread. */
  | { readonly phase: 'deleting'; readonly obsolete: readonly string[] }
  | { readonly phase: 'closed' };

export type StatusUpdate = ThreadStatusUpdate<Message, Interrupt> & { readonly pendingCalls: readonly FrontendCall[] };
export type Update = ThreadUpdate<Message, Interrupt>;

export type Input =
  // From the page.
  | { readonly type: 'initial'; readonly options: ThreadOptions }
  | { readonly type: 'act'; readonly id: string; readonly action: Action }
  | { readonly type: 'resend' }
  | { readonly type: 'fault'; readonly error: AgUiError | undefined }
  /** Something has thrown where a request was to be made. */
  | { readonly type: 'crashed'; readonly error: AgUiError }
  | { readonly type: 'news'; readonly cursor?: Cursor | undefined }
  | { readonly type: 'deleting' }
  | { readonly type: 'delete-ended'; readonly isDeleted: boolean }
  | { readonly type: 'close' }
  // From a backend, about commands.
  | { readonly type: 'queued'; readonly ids: readonly string[] }
  | { readonly type: 'sent'; readonly requestId: string; readonly ids: readonly string[] }
  | { readonly type: 'stored' | 'deferred'; readonly requestId: string }
  /** A server that keeps nothing has taken these, so they are now the thread. */
  | {
      readonly type: 'accepted';
      readonly messages: readonly Message[];
      readonly state: unknown;
      readonly startsTurn: boolean;
    }
  | {
      readonly type: 'undelivered';
      readonly requestId: string;
      readonly error: AgUiError;
      readonly mayHaveArrived: boolean;
    }
  | { readonly type: 'refused'; readonly requestId: string; readonly id: string; readonly error: AgUiError }
  // From a backend, about its stream.
  | { readonly type: 'opened' }
  | { readonly type: 'event'; readonly event: StreamEvent }
  | { readonly type: 'update'; readonly update: Update }
  /** `covered` has the commands that were stored before the stream began. */
  | { readonly type: 'ended'; readonly covered?: readonly string[] }
  /** The host cannot go on from the page's cursor. */
  | { readonly type: 'lost-place' }
  | { readonly type: 'broke'; readonly error: AgUiError };

export function initialState(isLoaded: boolean): ThreadState {
  const confirmed: Confirmed = {
    transcript: new Transcript(),
    initial: {},
    activity: isLoaded ? 'idle' : 'loading',
    progress: NO_PROGRESS,
    interrupts: [],
    openCalls: [],
    frontendCalls: [],
    queued: [],
    notices: [],
  };
  return { confirmed, pending: [], link: { phase: isLoaded ? 'idle' : 'behind' } };
}

/** The status of a thread that waits for nothing, but for what `fields` say. */
export function statusUpdate(fields: Partial<StatusUpdate> = {}): Input {
  const none = { interrupts: [], pendingCalls: [], queued: [], finished: [] };
  return { type: 'update', update: { status: { activity: 'idle', isAlive: false, ...none, ...fields } } };
}

export function commandsOf<Kind extends Action['kind']>(commands: readonly Command[], kind: Kind): Command<Kind>[] {
  return commands.filter((command): command is Command<Kind> => command.kind === kind);
}

export const isReply = ({ kind }: Command): boolean => kind === 'answer' || kind === 'result';
export const isUnsent = ({ status }: Command): boolean => status === 'ready' || status === 'queued';
export const isOnItsWay = ({ status }: Command): boolean => status === 'sent' || status === 'stored';
