export const finish = (unified = 'stop') => ({
  type: 'finish',
  finishReason: { unified, raw: unified },
  usage: { inputTokens: { total: 10 }, outputTokens: { total: 5 } },
});

export const says = (...deltas) => [
  { type: 'text-start', id: '0' },
  ...deltas.map((delta) => ({ type: 'text-delta', id: '0', delta })),
  { type: 'text-end', id: '0' },
];

export const calls = (toolName, args, toolCallId = crypto.randomUUID()) => [
  { type: 'tool-call', toolCallId, toolName, input: JSON.stringify(args) },
];

/** A model whose stream parts, as an array or an async iterable, come from `respond(options)`. It keeps its requests. */
export function mockModel(respond, specificationVersion = 'v3') {
  const requests = [];
  return {
    specificationVersion,
    provider: 'mock',
    modelId: 'mock-1',
    supportedUrls: {},
    requests,
    async doStream(options) {
      requests.push(options);
      return { stream: ReadableStream.from(await respond(options)) };
    },
  };
}

/** Gives its nth answer after n rounds of tool results in the turn, so it needs no memory. */
export function modelOfSteps(...steps) {
  return mockModel(({ prompt }) => {
    const turn = prompt.slice(prompt.findLastIndex(({ role }) => role === 'user'));
    return [...steps[turn.filter(({ role }) => role === 'tool').length], finish()];
  });
}

/** A promise that a test settles by hand. */
export function gate() {
  let open = (_value?) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
