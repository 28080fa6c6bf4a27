// What our client and our host say to each other beyond AG-UI. A page and a worker can come from different builds.

import type { TurnNotice } from './notices.js';
import type { Parts } from './parts.js';

export const WIRE_VERSION = 2;

/** The version of the operations that other programs may use. It stays when the rest of the wire changes. */
export const OPERATIONS_VERSION = 1;

/** Our key in `metadata`, the `source` of our RAW events, and the prefix of our custom events. */
export const METADATA_KEY = 'agui-local';

/** A content-type parameter marks the replies of a host that keeps threads: CORS lets every page read that header. */
export const HOST_MARK = 'agui-local=';

/** Another parameter gives that host's limits on files, in bytes: for one file, and for one request. */
export const FILE_LIMITS_MARK = 'file-limits=';

/** The `runId` of the stream that tells of a thread which has never had a run. */
export const NO_RUN = 'none';

/** A host applies the state that came with a queued message at once, as a command of its own with this id. */
export const stateCommandId = (messageCommandId: string): string => `${messageCommandId}/state`;

export const MAX_TITLE_LENGTH = 200;

/** An event whose `type` is a string, where AG-UI has a member of an enum. */
export type WithPlainType<E> = E extends { type: infer Type extends string }
  ? Omit<E, 'type'> & { type: `${Type}` }
  : never;

/** A reader's place in a thread's log. A client reads only `creation` and `count`. */
export interface Cursor {
  /** Tells the thread from a deleted one of the same id. */
  readonly creation: string;
  /** How many records the log had. */
  readonly count: number;
  /** How many rewinds it had, and how many of the records that they left come before this place. */
  readonly rewinds: number;
  readonly position: number;
  /** How many runs it had begun, and how many commands it had carried out. */
  readonly runs: number;
  readonly commands: number;
  /** The reader holds exactly what comes before `position`. Otherwise it may also hold part of a run. */
  readonly isExact: boolean;
}

/** `agUiLocal` in a RunAgentInput. It makes the input a command, whose id is the `runId`. */
export interface CommandOptions {
  readonly version: number;
  /** Where the page was when the person did this. Absent if it knew of no thread. */
  readonly madeAt?: Cursor | undefined;
  /** The ids of the page's earlier commands that were then still on their way. */
  readonly after?: readonly string[] | undefined;
  /** Makes the reply a stream, as that of a `follow` operation. Otherwise it is `{}`. */
  readonly follow?: { readonly from?: Cursor | undefined } | undefined;
  /** Goes on with a run that was interrupted. */
  readonly continues?: boolean | undefined;
  readonly regenerate?: boolean | undefined;
  /** The id of the user message that this one replaces. */
  readonly replaces?: string | undefined;
  /** The frontend calls that the message was typed over. The interrupts are cancelled in `resume`. */
  readonly dismissedCalls?: readonly string[] | undefined;
  /** The parts of `state` that the page has changed. The rest of it may be out of date. */
  readonly changedParts?: Parts | undefined;
}

/** What every command that is an operation has. A host carries out each `id` once. */
interface CommandOperation {
  readonly threadId: string;
  readonly id?: string | undefined;
  readonly creation?: string | undefined;
}

/** Sent with a version as `agUiLocal`. Our client adds `messages: true`, so that no server takes it for a run. */
export type ThreadOperation =
  | ({ readonly op: 'list' } & Partial<ThreadPage>)
  | { readonly op: 'load' | 'delete'; readonly threadId: string }
  | { readonly op: 'export'; readonly threadId: string; readonly files?: boolean | undefined }
  /** Its other fields are those of an export. */
  | { readonly op: 'import'; readonly threadId: string; readonly messages: unknown }
  | { readonly op: 'file'; readonly threadId: string; readonly fileId: string }
  /** Its other fields are for the devtools feed. A host without one replies `{}`. */
  | { readonly op: 'inspect'; readonly threadId: string }
  | { readonly op: 'rename'; readonly threadId: string; readonly title: string }
  | { readonly op: 'follow'; readonly threadId: string; readonly from?: Cursor | undefined }
  | ({ readonly op: 'stop' } & CommandOperation)
  | ({ readonly op: 'withdraw'; readonly messageId: string } & CommandOperation)
  /** Asks for the right to run a frontend call's handler. */
  | ({ readonly op: 'claim'; readonly callId: string; readonly idempotent?: boolean | undefined } & CommandOperation);

/** `answered`: the call needs nothing more. `outcome-unknown`: another page started its handler and has gone. */
export type ClaimVerdict = 'granted' | 'answered' | 'outcome-unknown';

/** `waiting` is for a person. `interrupted` means that work is left and no host is doing it. */
export type ThreadActivity = 'idle' | 'running' | 'waiting' | 'interrupted';

/** What a follower is told besides AG-UI events: in a RAW event, and in the `metadata` of the event that ends a run. */
export interface ThreadUpdate<Message, Interrupt> {
  /** Drops every message after the one of this id, or with null all of them. */
  readonly keep?: string | null;
  /** With `keep`, they replace the notices that came after the last user message that is kept. */
  readonly notices?: readonly TurnNotice[];
  /** To append. A transcript comes in pieces, and is whole at the first update that has a `status`. */
  readonly messages?: readonly Message[];
  readonly status?: ThreadStatusUpdate<Message, Interrupt>;
}

export interface ThreadStatusUpdate<Message, Interrupt> {
  /** Absent if there is no such thread. */
  readonly cursor?: Cursor | undefined;
  readonly activity: ThreadActivity;
  /** The host has seen the run at work. A lock alone may be that of a process which has just died. */
  readonly isAlive: boolean;
  readonly interrupts: readonly Interrupt[];
  readonly pendingCalls: readonly { readonly id: string; readonly name: string; readonly args: unknown }[];
  /** A message that this stream has given already is only named. */
  readonly queued: readonly (Message | string)[];
  /** The commands that have been carried out or refused since the last status. */
  readonly finished: readonly { readonly id: string; readonly error?: Refusal | undefined }[];
}

export interface Refusal {
  readonly code: string;
  readonly message: string;
}

type ReplySource = { type: 'data'; value: string; mimeType: string } | { type: 'url' | 'file'; value: string };

/** The shape of AG-UI's content parts, which shared code cannot import. */
export type ReplyPart =
  { type: 'text'; text: string } | { type: 'image' | 'audio' | 'video' | 'document'; source: ReplySource };

export interface ToolReply {
  readonly id: string;
  readonly role: 'tool';
  readonly toolCallId: string;
  readonly content: string | ReplyPart[];
  readonly error?: string;
  readonly metadata?: { readonly [METADATA_KEY]?: ResultMetadata };
}

export interface ResultMetadata {
  /** The kind of error, if the call failed. */
  readonly error?: string;
  readonly editedArgs?: unknown;
  /** The result is the content itself, though that would read as JSON. */
  readonly isText?: boolean;
}

export interface InterruptMetadata {
  readonly toolCall?: { readonly id: string; readonly name: string; readonly args: unknown };
  readonly editable?: readonly string[];
  readonly error?: string;
  readonly editedArgs?: unknown;
  readonly deferred?: boolean;
  readonly expiresAt?: string;
}

export interface ThreadInfo {
  readonly threadId: string;
  readonly title: string;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly status: ThreadActivity;
}

/** Says who wrote the messages of an export that have this `subagentRunId`. */
export interface ExportedSubagent {
  readonly id: string;
  readonly name: string;
  readonly parentId?: string | undefined;
  readonly parentToolCallId?: string | undefined;
}

export interface ThreadPage {
  readonly limit: number;
  /** The last thread of the page before. */
  readonly after?: Pick<ThreadInfo, 'threadId' | 'updatedAt'> | undefined;
}

export const OUTCOME_UNKNOWN = 'The call was interrupted, and may or may not have taken effect.';
export const RUN_INTERRUPTED = 'The run was interrupted before it ended. Retry to continue it.';
