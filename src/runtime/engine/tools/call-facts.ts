import type { CallFacts } from '../definitions.js';
import { scopeMessages } from '../model/conversation.js';
import type { AgentInvocation } from '../replay/agent-invocation.js';

/** What all of a tool's functions can read. */
export function callFacts({ execution, scope, signal }: AgentInvocation, callId: string): CallFacts {
  const { thread, turn, runContext } = execution;
  return {
    callId,
    signal,
    state: thread.state,
    context: turn.start.context,
    thread: runContext.thread,
    locals: runContext.locals(),
    messages() {
      const messages = scopeMessages(thread.history, turn, scope, Number.POSITIVE_INFINITY);
      const own = messages.findLastIndex(({ id }) => id === turn.calls.get(callId)?.messageId);
      return own < 0 ? messages : messages.slice(0, own);
    },
  };
}
