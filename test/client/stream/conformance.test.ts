import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bothHear, hear, sse } from './clients.js';

const corpus = new URL('../../../../shared/conformance/', import.meta.url);

function filesIn(folder) {
  const read = (name) => JSON.parse(readFileSync(new URL(`${folder}/${name}`, corpus), 'utf8'));
  return readdirSync(new URL(folder, corpus)).map((name) => [name, read(name)]);
}

if (!existsSync(corpus)) test.skip('the official AG-UI corpus is not in ../shared/conformance', () => {});
else {
  describe('the official cases', () => {
    test.each(filesIn('cases'))('%s', async (_name, { stream, expect: expected }) => {
      const { status, error, messages: all, state, sent } = await hear(sse(stream));
      const messages = all.filter(({ id }) => id !== sent.id);

      if (expected.outcome === 'failed') expect([status, error?.code]).toEqual(['error', 'ERR_PROTOCOL']);
      else if (expected.runError) expect(error?.message).toContain(expected.runError === true ? '' : expected.runError);
      // The reference client takes a cut stream for a success, and the corpus records that fault.
      else if (stream.at(-1).type !== 'RUN_FINISHED') expect(error?.code).toBe('ERR_RUN_INTERRUPTED');
      else expect(error).toBeUndefined();

      if ('messageCount' in expected) expect(messages).toHaveLength(expected.messageCount);
      if ('messages' in expected) expect(messages).toMatchObject(expected.messages);
      if ('state' in expected) expect({ state }).toMatchObject({ state: expected.state });
    });
  });

  describe('streams recorded from the .NET server end as they do in @ag-ui/client', () => {
    test.each(filesIn('recorded'))('%s', async (_name, events) => {
      const { ours, reference } = await bothHear(events);
      expect(ours).toStrictEqual({ ...reference, rejected: false });
    });
  });
}
