export { type BranchOutcome, conditional, loop, parallel, sequence } from './runtime/agents/compositions.js';
export { defineAgent, modelCall } from './runtime/agents/define-agent.js';
export { defineAgentTool, defineFrontendTool, defineTool, describeTool } from './runtime/agents/define-tool.js';
export { jsonSchema } from './runtime/agents/json-schema.js';
export type { StepContext } from './runtime/agents/model-loop.js';
export type {
  ScriptAnswer,
  ScriptAttachment,
  ScriptCall,
  ScriptContext,
  ScriptedModelOptions,
  ScriptMessage,
  ScriptResult,
  ScriptRule,
  ScriptSource,
  ScriptStep,
} from './runtime/agents/script/script.js';
export { scriptedModel } from './runtime/agents/script/scripted-model.js';
export { streamHandler } from './runtime/default-handler.js';
export { devtoolsFeed } from './runtime/devtools/feed.js';
export type {
  Agent,
  AgentTool,
  CallFacts,
  FrontendTool,
  HostTool,
  IdempotentToolContext,
  Locals,
  ModelAnswer,
  ModelCall,
  ModelRequest,
  PrepareContext,
  Question,
  Run,
  StepChanges,
  Tool,
  ToolContext,
  ToolModelOutput,
  ToolSource,
} from './runtime/engine/definitions.js';
export type {
  Attachment,
  Notice,
  OpenInterrupt,
  RunEvent,
  RunSettlement,
  Source,
  TokenUsage,
  UserContent,
} from './runtime/engine/events/events.js';
export { REDACTED, type RedactionPolicy } from './runtime/engine/events/redaction.js';
export { type FailureCode, RunFailure } from './runtime/engine/failures.js';
export type { Command, CommandRefusal, TurnRequest } from './runtime/engine/log/command.js';
export type { ConversationMessage } from './runtime/engine/model/conversation.js';
export type { LanguageModel } from './runtime/engine/model/language-model.js';
export type { PriceTable } from './runtime/engine/model/usage.js';
export type { ErrorContext } from './runtime/engine/run-context.js';
export type { ApprovalDecision, ApprovalRequest, ApprovalVerdict } from './runtime/engine/tools/approval-request.js';
export { type Outcome, ToolError, type ToolErrorKind } from './runtime/engine/tools/outcomes.js';
export {
  type AgentRunner,
  type AgentRunnerOptions,
  agentRunner,
  type RunnerRequest,
} from './runtime/host/agent-runner.js';
export { type ApprovalPort, callbackApproval, ownerApproval } from './runtime/host/approvals/approval-ports.js';
export {
  type DeferredApproval,
  deferredApproval,
  type PendingApproval,
} from './runtime/host/approvals/deferred-approval.js';
export { localThreads, type ThreadBinder, verifiedThreads } from './runtime/host/auth/binders.js';
export { jwksIdentity } from './runtime/host/auth/jwks-identity.js';
export type { DevtoolsFeed } from './runtime/host/devtools-feed.js';
export { HostError, type HostErrorCode } from './runtime/host/host-error.js';
export type { AgentFactory, BoundThread, Limits } from './runtime/host/host-options.js';
export type {
  AdapterHost,
  AdapterRoute,
  ProtocolAdapter,
  ResponseStream,
  ThreadAccess,
} from './runtime/host/http/adapter.js';
export type { RunTranslation, StreamFormat } from './runtime/host/http/event-stream.js';
export type { BodyPath } from './runtime/host/http/file-meter.js';
export type { SseFraming } from './runtime/host/http/framing.js';
export { runEventSse } from './runtime/host/http/framing.js';
export type { StreamHandlerOptions } from './runtime/host/http/handler-options.js';
export { readJsonBody } from './runtime/host/http/read-body.js';
export type { StreamHandler } from './runtime/host/http/stream-handler.js';
export type { HeldThread } from './runtime/host/threads/held-thread.js';
export type { Submission } from './runtime/host/threads/submission.js';
export type { RunOpening, Subscriber, Subscription, ThreadStatus } from './runtime/host/threads/subscriber.js';
export type { ThreadContents } from './runtime/host/threads/thread-reader.js';
export { agUi } from './runtime/protocols/ag-ui/adapter.js';
export type { AgUiEvent } from './runtime/protocols/ag-ui/ag-ui-event.js';
export { type CustomProjection, DEFAULT_CUSTOM_EVENTS } from './runtime/protocols/ag-ui/custom-events.js';
export { readAgUiRunInput } from './runtime/protocols/ag-ui/input.js';
export type { AgUiValidator } from './runtime/protocols/ag-ui/input-filter.js';
export type { AgUiSuspension } from './runtime/protocols/ag-ui/open-scopes.js';
export type { AgUiOptions } from './runtime/protocols/ag-ui/options.js';
export {
  type AgUiSerializerOptions,
  type AgUiTranslation,
  agUiSerializer,
} from './runtime/protocols/ag-ui/serializer.js';
export { agUiSse } from './runtime/protocols/ag-ui/sse.js';
export type { Schema } from './runtime/shared/schemas.js';
export type { Timers } from './runtime/shared/waiting.js';
export type { Cursor } from './runtime/shared/wire.js';
