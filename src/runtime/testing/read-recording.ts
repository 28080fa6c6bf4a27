import { checkEvent } from '../client/stream/event-table.js';
import { expandChunks } from '../client/stream/expand-chunks.js';
import { isProtocolError } from '../client/stream/protocol-error.js';
import type { WireEvent } from '../client/stream/stream-event.js';
import { verifyOrder } from '../client/stream/verify-order.js';
import { isObject, kindOf } from '../shared/json.js';
import { type JsonValues, readJsonValues } from './json-values.js';
import { RECORDING_VERSION, type RecordedEvent, type RecordedRun, type Recording, withoutEcho } from './recording.js';

/** A recording, a list of events or a list of such lists: as the text of a file, or parsed. Text may be an SSE capture. */
export type RecordingSource = string | object;

/** Throws, saying where `at` is in the source. */
type Refuse = (at: unknown, problem: string) => never;

/**
 * Reads and checks a recording, an SSE capture or a JSON list of events, and returns it as a recording. If the source
 * is invalid, the error begins with `name` and the line.
 */
export function readRecording(source: RecordingSource, name = 'The recording'): Recording {
  if (ArrayBuffer.isView(source) || source instanceof Promise) {
    throw new TypeError(`${name}: expected text or parsed JSON, and found ${kindOf(source)}.`);
  }
  const { values, lineOf } = typeof source === 'string' ? parse(source, name) : { values: [source], lineOf: undefined };
  let count = 0;
  const refuse: Refuse = (at, problem) => {
    const line = lineOf?.(at);
    throw new Error(`${name}${line ? `, line ${line}` : count ? `, event ${count}` : ''}: ${problem}.`);
  };

  function checked(run: RecordedRun): RecordedRun {
    const accept = expandChunks(verifyOrder(() => {}));
    const events = run.events.map((entry) => {
      count++;
      try {
        const known = checkEvent(entry?.event);
        if (known) accept(known);
      } catch (error) {
        if (!isProtocolError(error)) throw error;
        refuse(isObject(entry?.event) ? entry.event : entry, error.message.replace(/^.*?: |\.$/g, ''));
      }
      return { ...entry, event: withoutEcho(entry.event) };
    });
    return { ...run, events };
  }

  const runs = runsIn(values, refuse).map(checked);
  if (!runs.some(({ events }) => events.some(({ event }) => /^RUN_(STARTED|ERROR)$/.test(event.type)))) {
    refuse(values[0], 'it holds no AG-UI run. Expected a recording, an SSE capture or a JSON array of events');
  }
  return { version: RECORDING_VERSION, runs };
}

function parse(text: string, name: string): JsonValues {
  const lines = text.split(/\r\n?|\n/).map(undecorated);
  const isCapture = lines.some((line) => /^\s*data:/.test(line));
  return readJsonValues((isCapture ? lines.map(dataOf) : lines).join('\n'), name);
}

/** Removes what a terminal, an editor or a chat adds: colours, odd spaces in the indentation, and code fences. */
function undecorated(line: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with one.
  const plain = line.replace(/\x1b\[[\d;]*[mK]/g, '');
  return plain.trim().replace(/^(\/\/|```).*/s, '');
}

/**
 * Other fields, comments, HTTP headers and a shell's prompt become empty lines, so that the rest keep their numbers.
 * A line that looks like an event stays, with or without its `data:`, or the replay would silently lack it.
 */
function dataOf(line: string): string {
  const [, data] = /^\s*data:(.*)$/s.exec(line) ?? [];
  if (data !== undefined) return data.trim() === '[DONE]' ? '' : data.trim();
  const isComment = /^:|^[{}] \[\d+ bytes data]/.test(line);
  return !isComment && /^\s*[{}[\]"]|"type"\s*:\s*"[A-Z_]+"/.test(line) ? line : '';
}

function runsIn(values: readonly unknown[], refuse: Refuse): RecordedRun[] {
  const runs: RecordedRun[] = [];
  let events: RecordedEvent[] | undefined;
  let startedAt: unknown;

  function take(value: unknown, parent: unknown): void {
    if (Array.isArray(value)) for (const item of value) take(item, value);
    else if (!isObject(value)) refuse(parent, `expected an event, and found ${JSON.stringify(value)?.slice(0, 40)}`);
    else if ('runs' in value) runs.push(...recordedRuns(value, refuse));
    else if (!('type' in value) && Array.isArray(value.events)) take(value.events, value);
    else {
      const { type, timestamp } = value;
      if (!events || type === 'RUN_STARTED') {
        events = [];
        startedAt = timestamp;
        runs.push({ events });
      }
      const ms = typeof timestamp === 'number' && typeof startedAt === 'number' ? timestamp - startedAt : undefined;
      events.push({ ms, event: value as WireEvent });
    }
  }

  take(values, undefined);
  return runs;
}

function recordedRuns(recording: Record<string, unknown>, refuse: Refuse): RecordedRun[] {
  const { version, runs } = recording;
  if (version !== RECORDING_VERSION) refuse(recording, `\`version\` must be ${RECORDING_VERSION} for this release`);
  if (!Array.isArray(runs)) refuse(recording, '`runs` must be an array');
  for (const run of runs) {
    if (!Array.isArray(run?.events)) refuse(run, 'a run needs an array of `events`');
    const { message = '', resume = [], results = [] } = run.request ?? {};
    const isCause =
      typeof message === 'string' &&
      Array.isArray(resume) &&
      Array.isArray(results) &&
      [...results, ...resume.map((entry) => entry?.interruptId)].every((id) => typeof id === 'string');
    if (!isCause) refuse(run.request, '`request` must be { message }, { resume: [{ interruptId }] } or { results }');
    for (const entry of run.events) {
      if (!isObject(entry?.event)) refuse(entry, 'each of the `events` must be { ms, event }');
      if (typeof (entry.ms ?? 0) !== 'number') refuse(entry, '`ms` must be a number');
    }
  }
  return runs;
}
