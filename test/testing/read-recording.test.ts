import { readRecording } from 'agui-local/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { text } from '../support/client.js';
import { run } from './support.js';

const events = run(...text('Grüße: data: "1" \u2028', 'm'));
const lines = events.map((event) => JSON.stringify(event));
const sse = lines.map((line) => `data: ${line}\n\n`).join('');
const pretty = JSON.stringify(events, null, 2);
const eventsOf = (source) => readRecording(source).runs.flatMap((each) => each.events.map(({ event }) => event));

test.each(
  Object.entries({
    'an SSE capture': sse,
    'one saved on Windows': `\uFEFF${sse.replaceAll('\n', '\r\n')}`,
    'one from curl -i': `$ curl -i localhost\nHTTP/1.1 200 OK\ncontent-type: text/event-stream\n\n${sse}`,
    'one with other fields': `: hi\n\n${sse.replaceAll(/^data: /gm, 'event: message\nid: 1\ndata:')}data: [DONE]\n`,
    'one in colour': sse.replaceAll(/^data:/gm, '\x1b[32mdata:\x1b[0m'),
    'one from curl -v': `> POST /agent\n} [80 bytes data]\n< HTTP/1.1 200 OK\n{ [5 bytes data]\n${sse}`,
    'one without empty lines': sse.replaceAll('\n\n', '\n').trim(),
    'one with events over many lines': events
      .map((event) => JSON.stringify(event, null, 1).replaceAll(/(^|\n)/g, '$1data: '))
      .join('\n\n'),
    'a JSON array': pretty,
    'one with a trailing comma': pretty.replace(/\n]$/, ',\n]'),
    'one under "events"': JSON.stringify({ events }),
    'one pasted from a chat': ['```json', '// the greeting', pretty, '```'].join('\n'),
    'one indented with no-break spaces': pretty.replaceAll(/^ +/gm, '\u00a0'),
    'JSON lines': lines.join('\n'),
    'a parsed array': events,
  }),
)('%s is read', (_name, source) => {
  expect(eventsOf(source)).toEqual(events);
});

test.each([
  [
    'a frame that lost its end',
    sse.replace('"m"}', '"m"'),
    'chat.txt, line 3: a comma or a closing bracket is missing.',
  ],
  ['a capture that was cut in a frame', sse.slice(0, -8), 'chat.txt, line 9: a string is not closed'],
  ['a misspelt field name', sse.replace('\n\ndata:', '\n\ndta:'), 'chat.txt, line 3: expected JSON'],
  ['a missing comma', pretty.replace('"t",', '"t"'), 'chat.txt, line 4: a comma or a closing bracket is missing.'],
  ['single quotes', pretty.replace('"r"', "'r'"), `chat.txt, line 5: expected JSON at "'r'".`],
  ['an event without its id', sse.replace(',"messageId":"m"', ''), /^chat.txt, line 3: .*messageId/],
  ['events out of order', lines.toSpliced(1, 1).join('\n'), 'chat.txt, line 2: TEXT_MESSAGE_CONTENT came while'],
  ['a parsed event out of order', events.toSpliced(1, 1), 'chat.txt, event 2: TEXT_MESSAGE_CONTENT came while'],
  ['a list without its end', pretty.slice(0, -1), /^chat.txt, line \d+: the JSON is cut short.$/],
  ['a stray bracket', `${lines[0]}\n]\n${lines[1]}`, /^chat.txt, line [23]: expected JSON at/],
  ['a number among the events', `7\n${lines[0]}`, 'chat.txt, line 1: expected JSON at "7".'],
  ['a web page', '<!doctype html>', 'chat.txt, line 1: expected JSON at "<!doctype html>".'],
  ["another protocol's stream", 'data: {"choices":[]}', 'chat.txt, line 1: an event has no type.'],
  ['an empty file', '\n', 'chat.txt: it holds no AG-UI run.'],
  [
    'a file that was read as bytes',
    Buffer.from(sse),
    'chat.txt: expected text or parsed JSON, and found an instance of Buffer.',
  ],
  ['an import that was not awaited', Promise.resolve(events), 'and found an instance of Promise.'],
  ['a newer format', '{"version":2,"runs":[]}', 'chat.txt, line 1: `version` must be 1'],
  ['a run without events', '{"version":1,"runs":[\n{}]}', 'chat.txt, line 2: a run needs an array of `events`.'],
])('%s is named with its place', (_name, source, message) => {
  expect(() => readRecording(source, 'chat.txt')).toThrow(message);
});

test('any JSON value in an event is read as JSON.parse reads it', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom(0, 2), (value, indent) => {
    const file = JSON.stringify(run({ type: 'CUSTOM', name: 'any', value }), null, indent);
    expect(eventsOf(file)).toEqual(JSON.parse(file));
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});
