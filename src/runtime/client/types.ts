import type { ContentPart, Context, Interrupt, Message, ResumeEntry, TokenUsage, UserMessage } from '@ag-ui/core';
import type { Notice } from '../shared/notices.js';
import type { AsJson } from '../shared/picture.js';
import type { OutputOf, Schema } from '../shared/schemas.js';
import type { ExportedSubagent, ThreadInfo, ThreadPage } from '../shared/wire.js';

/** `waiting` is for a person: an interrupt, or a frontend call that has no handler. */
export type ThreadStatus = 'loading' | 'idle' | 'running' | 'waiting' | 'error';

export interface ThreadError {
  readonly code: string;
  readonly message: string;
  /** Present if the request was refused over HTTP. */
  readonly status?: number | undefined;
}

/** The types of a tool from `defineTool` or `defineFrontendTool`, which the page imports with `import type`. */
export interface ToolShape {
  readonly name: string;
  readonly types?: { readonly args: unknown; readonly result: unknown };
}
/** The page gets a schema's output as JSON. */
export type ArgsOf<Tool extends ToolShape> = AsJson<NonNullable<Tool['types']>['args']>;
export type ResultOf<Tool extends ToolShape> = NonNullable<Tool['types']>['result'];
export interface UntypedTool {
  readonly name: string;
  readonly types?: { readonly args: Readonly<Record<string, unknown>>; readonly result: unknown };
}

/** A tool that only the page describes. */
export interface ToolOfSchema<Parameters extends Schema> {
  readonly name: string;
  readonly types?: { readonly args: OutputOf<Parameters>; readonly result: unknown };
}

export type SoFar<Value> = Value extends readonly (infer Item)[]
  ? SoFar<Item>[]
  : Value extends object
    ? { [Key in keyof Value]?: SoFar<Value[Key]> }
    : Value;

/** `done`: there is a result. `cancelled`: nothing ran. `unknown`: the call may or may not have taken effect. */
export type ToolCallStatus = 'streaming' | 'running' | 'waiting' | 'done' | 'error' | 'cancelled' | 'unknown';

/** A call together with its result. For a union of tools, `name` tells them apart. */
export type ToolCallView<Tool extends ToolShape = UntypedTool> = Tool extends ToolShape
  ? {
      readonly id: string;
      readonly name: Tool['name'];
      /** The assistant message that holds the call. */
      readonly messageId: string;
      /** As far as they have streamed; after an edit, as the call ran. */
      readonly args: SoFar<ArgsOf<Tool>>;
      readonly status: ToolCallStatus;
      readonly result: ResultOf<Tool> | undefined;
      readonly error: { readonly kind: string; readonly message: string } | undefined;
    }
  : never;

export interface StepView {
  readonly name: string;
  readonly subagentRunId: string | undefined;
  readonly status: 'running' | 'finished' | 'unknown';
}

export interface SubagentView {
  readonly id: string;
  readonly name: string;
  readonly description: string | undefined;
  readonly parentId: string | undefined;
  readonly parentToolCallId: string | undefined;
  readonly status: 'running' | 'suspended' | 'finished' | 'error' | 'unknown';
  readonly result?: unknown;
  readonly error?: string;
  /** An agui-local host gives `ERR_CANCELLED` for one that was stopped. */
  readonly errorCode?: string | undefined;
}

/** A frontend call that the page is to answer. */
export interface PendingCall<Args = unknown> {
  readonly id: string;
  readonly name: string;
  readonly args: Args;
}

/** What has not changed since the last snapshot keeps its identity. */
export interface ThreadSnapshot<State = unknown, Tool extends ToolShape = UntypedTool> {
  readonly status: ThreadStatus;
  /** The status is `running`, and nothing has come from the agent for 20 seconds. */
  readonly stillWaiting: boolean;
  readonly messages: readonly Message[];
  readonly state: State;
  readonly interrupts: readonly Interrupt[];
  readonly error: ThreadError | undefined;
  /** Answers that are collected, or on their way. */
  readonly answers: readonly ResumeEntry[];
  readonly toolCalls: readonly ToolCallView<Tool>[];
  readonly pendingCalls: readonly PendingCall[];
  /** Messages that wait for their turn. An agui-local host has stored them. */
  readonly queued: readonly UserMessage[];
  /** What was left out, shortened or cut off in the whole thread, oldest first. */
  readonly notices: readonly Notice[];
  /** For each notice, the id of the user message in whose turn it came. */
  readonly noticeTurns: readonly (string | undefined)[];
  /** The steps and sub-agents of the latest turn. */
  readonly steps: readonly StepView[];
  readonly subagents: readonly SubagentView[];
  /** The three below are the latest run's. `success` is given only while the thread is `idle`, with its answer. */
  readonly outcome: 'success' | 'interrupt' | 'cancelled' | undefined;
  readonly result: unknown;
  readonly usage: readonly TokenUsage[];
}

/** An image, audio, video or document part of a message. */
export type AttachmentPart = Exclude<ContentPart, { type: 'text' }>;

export interface SendOptions {
  /** Files, or AG-UI parts. */
  readonly attachments?: Iterable<Blob | ContentPart> | undefined;
}

export interface ThreadOptions {
  /** Shown first. A host that keeps threads never sees them; any other server gets them as history. */
  readonly initialMessages?: readonly Message[] | undefined;
  /** The state until the agent sends one. Default: `{}`. */
  readonly initialState?: unknown;
}

/** What a frontend tool's handler is given after its arguments. */
export interface FrontendToolContext {
  readonly callId: string;
  readonly threadId: string;
  /** Aborts when the call no longer needs an answer. */
  readonly signal: AbortSignal;
}

export type FrontendToolHandler<Tool extends ToolShape> = (
  args: ArgsOf<Tool>,
  call: FrontendToolContext,
) => ResultOf<Tool> | Promise<ResultOf<Tool>>;

export interface FrontendToolRegistration {
  readonly name: string;
  /** Without one, a person answers, through `respond`. */
  readonly handler?: ((args: never, call: FrontendToolContext) => unknown) | undefined;
  /** For servers that take a tool's contract from the page. Our host uses the agent's own. */
  readonly description?: string | undefined;
  /** A Standard Schema, which also validates such a server's calls, or a bare JSON Schema, which does not. */
  readonly parameters?: object | undefined;
  /** The handler may run again if a reload has left its outcome unknown. */
  readonly idempotent?: boolean | undefined;
}

type DefinedTool = ToolShape & { readonly runsIn: string };

/** Without a schema or a tool, the handler says itself what it takes. */
type ToolOf<Source> = Source extends Schema
  ? ToolOfSchema<Source>
  : Source extends DefinedTool
    ? Source
    : { readonly name: string; readonly types?: { readonly args: never; readonly result: unknown } };

/** The handler takes its types from `parameters`, or from a tool that is given as the type argument. */
export interface TypedRegistration<Source> extends Omit<FrontendToolRegistration, 'name' | 'handler' | 'parameters'> {
  readonly name: NoInfer<ToolOf<Source>>['name'];
  readonly handler?: FrontendToolHandler<NoInfer<ToolOf<Source>>> | undefined;
  readonly parameters?: (Source extends DefinedTool ? object : Source) | undefined;
}

export interface CustomEvent {
  readonly name: string;
  readonly value: unknown;
  readonly subagentRunId?: string;
}

/** None of these rejects: each settles when the thread is next at rest, and a failure lands in the snapshot. */
export interface ThreadActions<State = unknown> {
  /** Sends a user message. During a run it is queued. If an interrupt is open, the message cancels it. */
  send(content: string | readonly ContentPart[], options?: SendOptions): Promise<void>;
  /** Removes a message from the queue. */
  withdraw(messageId: string): Promise<void>;
  /** Ends the run or the pause, whichever tab began it. */
  stop(): Promise<void>;
  /** Continues after an error. No finished tool runs again. */
  retry(): Promise<void>;
  /** Asks for another answer to the last message. */
  regenerate(): Promise<void>;
  /** Replaces a user message, and all that followed it, with a new one. Text alone keeps its attachments. */
  edit(messageId: string, content: string | readonly ContentPart[], options?: SendOptions): Promise<void>;
  /** Changes the shared state. The change shows at once, and goes to the agent with the next request. */
  setState(next: State | ((current: State) => State)): void;
}

export interface Store<Snapshot> {
  /** Returns the current snapshot, which is the same object until something changes. */
  getSnapshot(): Snapshot;
  /** The snapshot before anything has loaded, for server rendering and hydration. */
  getServerSnapshot(): Snapshot;
  /** Calls `listener` after each change, in batches while text streams. Returns a function that unsubscribes. */
  subscribe(listener: () => void): () => void;
}

/** One conversation: its snapshot, and everything that a person can do in it. */
export interface AgUiThread<State = unknown> extends ThreadActions<State>, Store<ThreadSnapshot<State>> {
  readonly threadId: string;
  /**
   * Answers an interrupt. An agui-local host gets each answer at once. Any other server gets them together, once every
   * interrupt has one.
   */
  answer(entry: ResumeEntry): Promise<void>;
  /** Answers a pending frontend call. An `Error` fails it. */
  respond(callId: string, result: unknown): Promise<void>;
  /** The bytes of a file in one of this thread's messages. It rejects with an `AgUiError`. */
  readAttachment(part: AttachmentPart): Promise<Blob>;
  /** Offers a frontend tool in this thread. Returns a function that removes it. */
  registerTool<Source extends object>(tool: TypedRegistration<Source>): () => void;
  /** Sends what `read` returns as context with each request. Returns a function that stops this. */
  provideContext(read: () => readonly Context[] | undefined): () => void;
  /** Calls `listener` with each CUSTOM event. Returns a function that unsubscribes. */
  onCustomEvent(listener: (event: CustomEvent) => void): () => void;
}

export interface ThreadExport extends ThreadInfo {
  readonly messages: readonly Message[];
  readonly notices: readonly Notice[];
  readonly state: unknown;
  readonly subagents?: readonly ExportedSubagent[];
  /** Present if the last run failed or was stopped. */
  readonly incomplete?: true;
}

export interface ThreadListSnapshot {
  readonly status: 'loading' | 'idle' | 'error';
  /** The most recently changed, in that order. */
  readonly threads: readonly ThreadInfo[];
  /** There are older threads, which `loadMore` brings. */
  readonly hasMore: boolean;
  readonly error: ThreadError | undefined;
}

/** These reject with an `AgUiError`. */
export interface ThreadListActions {
  /** Fetches a page of threads, most recently changed first, or without `page` all of them. */
  list(page?: ThreadPage): Promise<readonly ThreadInfo[]>;
  /** Adds the next page to the snapshot. A failure lands there too. */
  loadMore(): Promise<void>;
  /** Sets a thread's title. */
  rename(threadId: string, title: string): Promise<void>;
  /** Deletes a thread with its messages and files. */
  delete(threadId: string): Promise<void>;
  /** Returns a thread as plain data. With `files: false` its messages name their files, and do not hold them. */
  export(threadId: string, options?: { readonly files?: boolean }): Promise<ThreadExport>;
  /** Restores an export, given as it is, as JSON or as a file. Its id, or `threadId`, must be free. */
  import(exported: ThreadExport | string | Blob, options?: { readonly threadId?: string }): Promise<ThreadInfo>;
}

export interface ThreadList extends ThreadListActions, Store<ThreadListSnapshot> {}
