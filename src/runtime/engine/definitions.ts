import type { JsonObject } from '../shared/json.js';
import type { InputOf, OutputOf, Schema } from '../shared/schemas.js';
import type { Attachment, Source } from './events/events.js';
import type { RedactionPolicy } from './events/redaction.js';
import type { ConversationMessage } from './model/conversation.js';
import type { LanguageModel, ModelSettings, ToolChoice } from './model/language-model.js';
import type { Outcome } from './tools/outcomes.js';

export type MaybePromise<T> = T | Promise<T>;

export interface Question<Answer extends Schema = Schema<string>> {
  readonly message: string;
  /** What a valid answer looks like. Default: a string. */
  readonly schema?: Answer;
}

/**
 * What the handler's `locals` function has returned for a request. To type it, add your fields to this interface.
 *
 * @example
 * declare module 'agui-local' { interface Locals { token: string | null } }
 */
export interface Locals {
  readonly [name: string]: unknown;
}

/** The part of its context that an agent's `run` function and a tool have in common. */
export interface Shared<State = unknown> {
  /** Aborts when the run is stopped, or when nothing awaits this work any longer. */
  readonly signal: AbortSignal;
  /** The thread's shared state. It is frozen: change it with `setState`. */
  readonly state: State;
  /** What the `accept.context` validator returned for this turn. */
  readonly context: unknown;
  /** From the request that started or resumed this run. They are never stored, prompted or sent. */
  readonly locals: Locals;
  readonly thread: { readonly threadId: string; readonly principal: string };
  /** Replaces the shared state, and sends the page what has changed. */
  setState(next: State | ((current: State) => State)): void;
  /** Shows structured progress in the transcript. A later call with the same type updates it. */
  activity(type: string, content: JsonObject): void;
}

export interface Asker {
  /** Pauses until the person answers. The code then runs again from its top, and the same question gets the answer. */
  ask<Answer extends Schema = Schema<string>>(question: Question<Answer>): Promise<Outcome<OutputOf<Answer>>>;
}

/** What a tool's `needsApproval` is given. */
export interface CallFacts<State = unknown> extends Omit<Shared<State>, 'setState' | 'activity'> {
  /** Globally unique, and the same after a restart: use it as an idempotency key. */
  readonly callId: string;
  /** The conversation before the message that holds this call. */
  messages(): readonly ConversationMessage[];
}

interface CallContext<State> extends Shared<State>, CallFacts<State> {
  /** Reports progress. The payload reaches the page only through a `custom` projection of yours. */
  progress(payload?: unknown): void;
}

/** What a tool's `prepare` is given. */
export interface PrepareContext<State = unknown> extends CallContext<State>, Asker {}

/** What a tool's `execute` is given. It runs once, so it cannot ask: do that in `prepare`. */
export interface ToolContext<State = unknown, Prepared = unknown> extends CallContext<State> {
  /** What `prepare` returned. */
  readonly prepared: Prepared;
}

/** What the `execute` of an idempotent tool is given. It may run again, so it may ask. */
export interface IdempotentToolContext<State = unknown, Prepared = unknown>
  extends ToolContext<State, Prepared>,
    Asker {}

/** What a model reads as a tool's result, in the shapes of AI SDK 6 and 7. Only `content` can hold a picture. */
export type ToolModelOutput =
  | { readonly type: 'text' | 'error-text'; readonly value: string }
  | { readonly type: 'json' | 'error-json'; readonly value: unknown }
  | { readonly type: 'execution-denied'; readonly reason?: string | undefined }
  | { readonly type: 'content'; readonly value: readonly ToolModelContent[] };

export interface ToolModelContent {
  /** `text`, `file`, `image-data`, `file-data`, `image-url` or `file-url`. */
  readonly type: string;
  readonly text?: string;
  /** Bytes, or base64. */
  readonly data?:
    | FileData
    | { readonly type: string; readonly data?: FileData; readonly url?: URL; readonly text?: string };
  readonly url?: string;
  readonly mediaType?: string | undefined;
  readonly filename?: string | undefined;
}

export type FileData = string | Uint8Array;

export interface ToolResult<Args, Result> {
  readonly toolCallId: string;
  readonly input: Args;
  /** The result as it is stored. */
  readonly output: Result;
}

interface ToolBase<Name extends string, Input extends Schema, Result> {
  readonly name: Name;
  readonly description: string;
  readonly input: Input;
  /** The input's JSON Schema. */
  readonly parameters: JsonObject;
  readonly editable: readonly string[];
  readonly idempotent: boolean;
  /** Tells a listed tool from another that has come by its name. */
  readonly origin?: string;
  /** Adds to the tool's definition as the provider gets it. */
  forProvider?(locals: Locals): JsonObject;
  needsApproval(args: OutputOf<Input>, facts: CallFacts): MaybePromise<boolean>;
  toModelOutput?(result: ToolResult<OutputOf<Input>, Result>): MaybePromise<ToolModelOutput>;
  /** Carries types to the hooks, which import a tool with `import type`. It has no value. */
  readonly types?: { readonly args: OutputOf<Input>; readonly result: Result };
}

export interface HostTool<Name extends string = string, Input extends Schema = Schema, Result = unknown>
  extends ToolBase<Name, Input, Result> {
  readonly runsIn: 'host';
  readonly timeoutMs?: number | undefined;
  prepare?(args: OutputOf<Input>, context: PrepareContext): unknown;
  execute(args: OutputOf<Input>, context: ToolContext): MaybePromise<Result>;
}

export interface FrontendTool<Name extends string = string, Input extends Schema = Schema, Result = unknown>
  extends ToolBase<Name, Input, Result> {
  readonly runsIn: 'page';
  readonly output: Schema | undefined;
}

export interface AgentTool<Name extends string = string, Input extends Schema = Schema, Result = unknown>
  extends ToolBase<Name, Input, Result> {
  readonly runsIn: 'agent';
  readonly agent: Agent;
  prompt(args: OutputOf<Input>): string;
}

export type Tool<Name extends string = string, Input extends Schema = Schema, Result = unknown> =
  HostTool<Name, Input, Result> | FrontendTool<Name, Input, Result> | AgentTool<Name, Input, Result>;

/** Host tools that are known only once a server has been asked, such as those of `mcpTools`. */
export interface ToolSource {
  /** A run calls this once, when it first needs the tools. Each error stands for a tool that was left out. */
  listTools(): Promise<{ readonly tools: readonly Tool[]; readonly errors: readonly unknown[] }>;
}

export interface Listing {
  readonly tools: readonly Tool[];
  /** False if a source could not be reached, or has left a tool out. */
  readonly isWhole: boolean;
}

export interface Agent<Result = unknown> {
  readonly name: string;
  readonly description: string | undefined;
  readonly tools: readonly Tool[];
  readonly toolSources: readonly ToolSource[];
  /** This and the next three fields include those of the agent's known sub-agents. */
  readonly initialState: unknown;
  readonly redact: RedactionPolicy;
  readonly frontendTools: readonly string[];
  /** The tools that have a `toModelOutput`. */
  readonly convertingTools: readonly Tool[];
  run(run: Run): MaybePromise<Result>;
}

export interface ModelRequest extends ModelSettings {
  readonly model: LanguageModel;
  /** A function is called only when the model is, and never on a replay. */
  readonly instructions?: string | (() => MaybePromise<string>) | undefined;
  /** Default: the agent's tools, or none for a call that is silent or has an `output`. */
  readonly tools?: readonly (Tool | ToolSource)[];
  /** The model answers with an object of this schema. Any other answer fails with `ERR_INVALID_OUTPUT`. */
  readonly output?: Schema | undefined;
  /** Default: `run.messages()`. */
  readonly messages?: readonly ConversationMessage[];
  /** The answer is recorded and returned, but it is not shown or kept in the conversation. */
  readonly silent?: boolean | undefined;
  /** Changes this one call. It is called only when the model is, and never on a replay. */
  readonly prepare?: ((messages: readonly ConversationMessage[]) => MaybePromise<StepChanges | undefined>) | undefined;
}

/** What `prepareStep` may change in one model call. */
export interface StepChanges {
  readonly toolChoice?: ToolChoice | undefined;
  /** The names of the tools to offer. Default: all of them. */
  readonly activeTools?: readonly string[] | undefined;
  /** What the model reads in place of the conversation. The thread keeps every message. */
  readonly messages?: readonly ConversationMessage[] | undefined;
}

/** A call that a model has asked for. Pass it to `run.call` to run it. */
export interface ModelCall {
  readonly id: string;
  readonly name: string;
  /** As the model wrote them, before validation; undefined if they are not JSON. */
  readonly args: unknown;
}

export interface ModelAnswer<Output = unknown> {
  readonly text: string;
  /** What the request's `output` schema has made of the text. Undefined if the model has called tools instead. */
  readonly output: Output;
  readonly toolCalls: readonly ModelCall[];
  readonly sources: readonly Source[];
  /** The files that the model has made. `run.readFile` gives their bytes. */
  readonly files: readonly Attachment[];
  readonly finishReason: string;
}

/**
 * What an agent's `run` function is given. After a pause or a crash the function runs again from its first line, which is
 * called a replay, and each step that had finished returns its recorded result. So side effects belong in tools, and the
 * time and random values in `once`.
 */
export interface Run<State = unknown> extends Shared<State>, Asker {
  /** The text of the message that this agent is answering. */
  readonly input: string;
  /** The conversation so far, as a model would read it. */
  messages(): readonly ConversationMessage[];
  /** Calls a tool, and pauses the run if it needs an approval, an answer or the page. A failure is an outcome, not a rejection. */
  call<Input extends Schema, Result>(tool: Tool<string, Input, Result>, args: InputOf<Input>): Promise<Outcome<Result>>;
  call(call: ModelCall): Promise<Outcome>;
  /** One model call, streamed to the page. */
  model<Output extends Schema>(
    request: ModelRequest & { readonly output: Output; readonly tools?: undefined },
  ): Promise<ModelAnswer<OutputOf<Output>>>;
  model<Output extends Schema>(
    request: ModelRequest & { readonly output: Output },
  ): Promise<ModelAnswer<OutputOf<Output> | undefined>>;
  model(request: ModelRequest): Promise<ModelAnswer>;
  /** Runs a sub-agent: on `input` alone, or without it on this agent's conversation. */
  agent<Result>(agent: Agent<Result>, input?: string): Promise<Result>;
  /** Records a JSON value that would differ on a replay, such as the time. */
  once<Value>(name: string, compute: () => MaybePromise<Value>): Promise<Value>;
  /** Groups work under a name that the page can show. */
  step<Value>(name: string, work: () => MaybePromise<Value>): Promise<Value>;
  /** Adds a whole assistant message to the conversation. */
  text(text: string): void;
  /** Streams one message, and resolves to its whole text. A replay does not read `pieces` again. */
  text(pieces: AsyncIterable<string>): Promise<string>;
  /** The bytes of an attachment in `messages()`. Undefined for a URL, which the host never fetches. */
  readFile(attachment: Attachment): Promise<Uint8Array | undefined>;
  /** Sends the page a custom event. */
  custom(name: string, value: unknown): void;
  /** Notes a fact that reaches the page only if the adapter's `custom` list has its name. */
  report(name: string, value: JsonObject): void;
  /** Says that a limit has cut this agent's work short. If it is the root agent, the run then ends as cancelled. */
  markLimitReached(): void;
}
