import { createAgUiClient } from 'agui-local/client';
import { expect, onTestFinished, vi } from 'vitest';
import { readRun } from './events.js';
import { AGENT_URL, testHost } from './host.js';

/** Our client on our host. Each `open()` is another tab, and every whole stream is checked as it passes. */
export function hostedClient(hostOptions, clientOptions = {}) {
  const host = testHost(hostOptions);
  const url = `${AGENT_URL}/${crypto.randomUUID()}`;
  const bodies = [];
  const faults = [];
  async function fetch(address, init) {
    bodies.push(JSON.parse(init.body));
    const response = await host.fetch(address, init);
    if (!response.headers.get('content-type').includes('event-stream')) return response;
    const chunks = [];
    const checking = new TransformStream({
      transform(chunk, controller) {
        chunks.push(chunk);
        controller.enqueue(chunk);
      },
      flush: () => readRun(new Response(ReadableStream.from(chunks))).then(null, (fault) => faults.push(fault)),
    });
    return new Response(response.body.pipeThrough(checking), response);
  }
  function open(options = {}) {
    const client = createAgUiClient({ url, fetch, ...clientOptions, ...options });
    onTestFinished(() => client.close());
    return client;
  }
  onTestFinished(async () => {
    await host.handler.stopAll();
    expect(faults).toEqual([]);
  });
  return { host, fetch, open, client: open(), bodies, runs: () => bodies.filter((body) => body.runId) };
}

/** A plain AG-UI server. `respond(input, n)` gives the events of its nth run, as an array or an async iterable. */
export function plainServer(respond, clientOptions = {}) {
  const inputs = [];
  const encoder = new TextEncoder();
  async function fetch(_url, init) {
    const input = JSON.parse(init.body);
    if (!input.runId) return Response.json({ detail: 'Not a run.' }, { status: 422 });
    const reply = await respond(input, inputs.push(input));
    if (reply instanceof Response) return reply;
    async function* frames() {
      const ids = { threadId: input.threadId, runId: input.runId };
      yield { type: 'RUN_STARTED', ...ids };
      for await (const event of reply) yield event.type === 'RUN_FINISHED' ? { ...ids, ...event } : event;
    }
    const framing = new TransformStream({
      transform: (event, controller) => controller.enqueue(encoder.encode(`data: ${JSON.stringify(event)}\n\n`)),
    });
    return new Response(ReadableStream.from(frames()).pipeThrough(framing), {
      headers: { 'content-type': 'text/event-stream' },
    });
  }
  const client = createAgUiClient({ url: `http://localhost/${crypto.randomUUID()}`, fetch, ...clientOptions });
  onTestFinished(() => client.close());
  return { client, inputs, fetch };
}

export const text = (delta, messageId = crypto.randomUUID()) => [
  { type: 'TEXT_MESSAGE_START', messageId },
  { type: 'TEXT_MESSAGE_CONTENT', messageId, delta },
  { type: 'TEXT_MESSAGE_END', messageId },
];
export const call = (toolCallId, toolCallName, args = {}) => [
  { type: 'TOOL_CALL_START', toolCallId, toolCallName },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: JSON.stringify(args) },
  { type: 'TOOL_CALL_END', toolCallId },
];
export const finished = (outcome?) => ({ type: 'RUN_FINISHED', outcome });
export const paused = (...interrupts) => finished({ type: 'interrupt', interrupts });

export const said = ({ messages }) =>
  messages.filter(({ role, content }) => role !== 'tool' && content).map(({ content }) => content);

/** Waits until a thread's snapshot matches. */
export const until = (thread, expected) =>
  vi.waitFor(() => expect(thread.getSnapshot()).toMatchObject(expected), { timeout: 10_000, interval: 5 });
