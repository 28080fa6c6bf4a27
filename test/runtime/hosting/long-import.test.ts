import { expect, test } from 'vitest';
import { testHost, user } from '../../support/host.js';
import { desk } from './support.js';

test('an import may have more messages than a run may, since an export has no such limit', async () => {
  const host = testHost({ agent: desk().agent });
  const messages = Array.from({ length: 20_001 }, (_, at) => user('Hi.', `m-${at}`));
  expect((await host.post({ messages })).status).toBe(422);
  expect((await host.operation('import', { messages })).status).toBe(200);
  expect((await (await host.operation('export')).json()).messages).toHaveLength(messages.length);
});
