import { describe, expect, test } from 'vitest';
import { hear, inRun, sse } from './clients.js';

const patched = (initialState, ...patches) =>
  hear(sse(inRun(...patches.map((delta) => ({ type: 'STATE_DELTA', delta })))), { initialState });

describe('state patches', () => {
  test.each([
    { op: 'replace', path: '/missing', value: 1 },
    { op: 'remove', path: '/missing' },
    { op: 'remove', path: '/list/-' },
    { op: 'replace', path: '/list/length', value: 0 },
    { op: 'add', path: '/list/9', value: 1 },
    { op: 'add', path: '/list/01', value: 1 },
    { op: 'add', path: '/name/0', value: 1 },
    { op: 'test', path: '/name', value: 'other' },
    { op: 'copy', from: '/toString', path: '/stolen' },
    { op: 'move', from: '/list', path: '/list/0' },
    { op: 'add', path: '/__proto__', value: { polluted: true } },
    { op: 'add', path: '/__proto__/polluted', value: true },
    { op: 'add', path: '/constructor/prototype/polluted', value: true },
  ])('one with %j is undone whole, and those around it apply', async (operation) => {
    const push = (value) => ({ op: 'add', path: '/list/-', value });
    const { state, status, error } = await patched({ name: 'n', list: [] }, [push(1)], [push(2), operation], [push(3)]);
    expect(state).toStrictEqual({ name: 'n', list: [1, 3] });
    expect(state.polluted).toBeUndefined();
    expect(error).toMatchObject({ code: 'ERR_PATCH_FAILED', message: expect.stringContaining(operation.path) });
    expect(status).not.toBe('error');
  });

  test('a copy does not follow later changes to its original', async () => {
    const { state } = await patched({ a: { list: [] } }, [
      { op: 'add', path: '/a/list/0', value: 1 },
      { op: 'copy', from: '/a', path: '/b' },
      { op: 'add', path: '/a/list/1', value: 2 },
    ]);
    expect(state).toEqual({ a: { list: [1, 2] }, b: { list: [1] } });
  });

  test.each([
    [{ op: 'replace', path: '', value: [1] }, [1]],
    [{ op: 'move', from: '/a', path: '' }, { b: 1 }],
    [{ op: 'copy', from: '', path: '/a' }, { a: { a: { b: 1 } } }],
    [{ op: 'remove', path: '' }, null],
  ])('%j works on the whole state', async (operation, expected) => {
    expect((await patched({ a: { b: 1 } }, [operation])).state).toEqual(expected);
  });
});
