import { randomValues } from './random-values.js';

/** A valid stream of one or more runs, with every type of event and sub-agents that work at once. */
export function randomStream(seed) {
  const { below, pick, some, maybe, text, json, document, metadata, operation, content, id, messages } =
    randomValues(seed);
  const extras = () => (below(3) ? {} : maybe({ timestamp: 5, rawEvent: json(), metadata: metadata() }));

  function streamed(kind, ids, opening, middle = 'CONTENT') {
    const deltas = some(3, text);
    if (below(2)) {
      const rest = deltas.map((delta) => ({ type: `${kind}_${middle}`, ...ids, delta }));
      return [{ type: `${kind}_START`, ...ids, ...opening }, ...rest, { type: `${kind}_END`, ...ids }];
    }
    const type = `${kind}_CHUNK`;
    const rest = deltas.map((delta) => ({ type, ...maybe({ ...ids, ...opening, delta }) }));
    // The next block may use the same id, so something has to end this series.
    return [
      { type, ...ids, ...opening, ...maybe({ delta: text() }) },
      ...rest,
      { type: 'CUSTOM', name: 'n', value: 1 },
    ];
  }

  function block(owner) {
    const [messageId, toolCallId, thought] = ['text', 'call', 'thought'].map((kind) => id(kind, owner));
    const activity = { messageId: id(below(8) ? 'activity' : 'text', owner), activityType: pick(['plan', 'search']) };
    const parent = maybe({ parentMessageId: id(pick(['text', 'text', 'user']), owner) });
    const call = () =>
      streamed('TOOL_CALL', { toolCallId }, { toolCallName: pick(['find', 'pay']), ...parent }, 'ARGS');
    const result = { type: 'TOOL_CALL_RESULT', messageId: id('result', owner), toolCallId, content: content() };
    const entity = pick([
      { subtype: 'message', entityId: pick([messageId, thought]) },
      { subtype: 'tool-call', entityId: toolCallId },
    ]);
    return pick([
      () => streamed('TEXT_MESSAGE', { messageId }, maybe({ role: pick(['assistant', 'user']), name: 'n' })),
      call,
      () => [...call(), result],
      () => [{ ...result, ...maybe({ role: 'tool' }) }],
      () => [
        { type: 'REASONING_START', messageId: thought },
        ...streamed('REASONING_MESSAGE', { messageId: thought }, { role: 'reasoning' }),
        { type: 'REASONING_END', messageId: thought },
      ],
      () => [{ type: 'REASONING_ENCRYPTED_VALUE', ...entity, encryptedValue: text() }],
      () => [{ type: 'STATE_SNAPSHOT', snapshot: document() }],
      () => some(4, () => ({ type: 'STATE_DELTA', delta: some(2, operation) })),
      () => [
        { type: 'ACTIVITY_SNAPSHOT', ...activity, content: document(), ...maybe({ replace: !below(2) }) },
        ...some(2, () => ({ type: 'ACTIVITY_DELTA', ...activity, activityType: 'plan', patch: some(2, operation) })),
      ],
      () => [{ type: 'RAW', event: json(), ...maybe({ source: 's' }) }],
    ])();
  }

  function work(owner) {
    const blocks = some(4, () => block(owner)).flat();
    const step = (type) => ({ type, stepName: 'work' });
    const events = below(3) ? blocks : [step('STEP_STARTED'), ...blocks, step('STEP_FINISHED')];
    return events.map((event) => ({ ...event, subagentRunId: owner }));
  }

  function subagent(subagentRunId, parentSubagentRunId) {
    const outcome = pick([{ type: 'success' }, { type: 'suspended', ...maybe({ interruptIds: ['i'] }) }]);
    const about = maybe({ description: 'd', parentToolCallId: 'call0', parentMessageId: 'text0' });
    const ending = pick([
      { type: 'SUBAGENT_FINISHED', ...maybe({ outcome, result: json() }) },
      { type: 'SUBAGENT_ERROR', message: 'm', ...maybe({ code: 'c' }) },
    ]);
    return [
      { type: 'SUBAGENT_STARTED', subagentRunId, name: 'n', parentSubagentRunId, ...about },
      ...work(subagentRunId),
      ...(below(4) ? [] : subagent(`${subagentRunId}a`, subagentRunId)),
      { ...ending, subagentRunId },
    ];
  }

  function interleave(lanes) {
    const events = [];
    while (lanes.some((lane) => lane.length > 0)) events.push(...pick(lanes).splice(0, 1));
    return events;
  }

  function snapshot() {
    const scope = { '@ag-ui/client': maybe({ authoritativeActivityTypes: pick([null, ['plan'], 7]) }) };
    return { type: 'MESSAGES_SNAPSHOT', messages: messages(12), ...maybe({ metadata: scope }) };
  }

  function run() {
    const ids = { threadId: 't', runId: `r${below(100)}` };
    const offered = maybe({
      protocolVersion: '1.0',
      parentRunId: 'r',
      state: json(),
      forwardedProps: json(),
      tools: [{ name: 'n', description: 'd', ...maybe({ parameters: {}, metadata: {} }) }],
      context: [{ description: 'd', value: 'v' }],
      resume: [{ interruptId: 'i', status: 'resolved', ...maybe({ payload: json(), metadata: {} }) }],
    });
    const input = { ...ids, messages: messages(4), ...offered };
    const counts = ['input', 'output', 'total', 'reasoning', 'cachedInput', 'cacheWriteInput'];
    const usage = [maybe({ provider: 'p', model: 'm', ...Object.fromEntries(counts.map((n) => [`${n}Tokens`, 1])) })];
    const asked = { message: 'm', toolCallId: 'c', responseSchema: {}, expiresAt: 'never', subagentRunId: 'a' };
    const outcome = pick([
      { type: 'success', ...maybe({ pendingToolCallIds: [] }) },
      { type: 'interrupt', interrupts: [{ id: 'i', reason: 'r', ...maybe({ ...asked, metadata: {} }) }] },
      { type: 'cancelled' },
    ]);
    return [
      { type: 'RUN_STARTED', ...ids, ...maybe({ input, protocolVersion: '1.0', parentRunId: 'r' }) },
      ...work(),
      ...some(1, snapshot),
      ...interleave([work(), ...['a', 'b'].filter(() => below(2)).map((name) => subagent(name))]),
      below(4)
        ? { type: 'RUN_FINISHED', ...ids, ...maybe({ outcome, result: json(), usage }) }
        : { type: 'RUN_ERROR', message: 'm', ...maybe({ code: 'c', usage }) },
    ];
  }

  const events = [run(), ...some(2, run)].flat();
  return JSON.parse(JSON.stringify(events.map((event) => ({ ...extras(), ...event }))));
}
