// What every session store must do. It imports nothing, so the same checks run in Node and in a browser.
// Each check gets two connections to one empty store.

const KEY = { namespace: 'app', principal: 'p-1', threadId: 't-1' };

const sortKeys = (_key, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;

function same(actual, expected) {
  const [got, wanted] = [actual, expected].map((value) => JSON.stringify(value, sortKeys));
  if (got !== wanted) throw new Error(`Expected ${wanted?.slice(0, 300)}, got ${got?.slice(0, 300)}`);
}

const create = (store, key = KEY, more = {}) => store.append(key, { records: ['a'], time: 1, ...more });
const extend = (store, expected, ...records) => store.append(KEY, { expected, records, time: 2 });
const recordsOf = async (store, key = KEY) => (await store.read(key))?.records;

export const STORE_CONTRACT = {
  async 'an unknown thread reads as undefined and cannot be changed'(store) {
    same([await store.read(KEY), await store.summary(KEY), await store.readNote(KEY, 'n')].filter(Boolean), []);
    same(
      [await store.rename(KEY, 'x'), await store.delete(KEY), await store.addNote(KEY, 'n', 1)],
      [false, false, false],
    );
    same(await extend(store, { creation: 'x', count: 1 }, 'b'), undefined);
    same(await store.list(KEY), []);
  },

  async 'records come back in order, through any connection'(store, other) {
    let version = await create(store, KEY, { records: [0], durable: true });
    for (let n = 1; n < 24; n += 2) version = await extend(n % 4 === 1 ? other : store, version, n, n + 1);
    same(await other.read(KEY), { version, from: 0, records: Array.from({ length: 25 }, (_, n) => n) });
    same(version.count, 25);
  },

  async 'a reader gets only what was added since its version'(store) {
    const first = await create(store);
    const version = await extend(store, first, 'b', 'c');
    same(await store.read(KEY, first), { version, from: 1, records: ['b', 'c'] });
    same(await store.read(KEY, version), { version, from: 3, records: [] });
  },

  async 'any JSON survives, and later changes to it do not reach the store'(store) {
    const record = { text: 'nul \0, half \ud83d, whole 😀', nested: [[1], [], { none: null }], big: 'x'.repeat(5e6) };
    const expected = structuredClone([record, [1, 2]]);
    await create(store, KEY, { records: [record, [1, 2]] });
    record.nested.pop();
    (await recordsOf(store))[0].nested.pop();
    same(await recordsOf(store), expected);
  },

  async 'a writer with an old version loses and changes nothing'(store, other) {
    const first = await create(store);
    await extend(other, first, 'b');
    same(await store.append(KEY, { expected: first, records: ['late'], time: 9 }), undefined);
    same(await create(store), undefined);
    same(await recordsOf(store), ['a', 'b']);
    same((await store.summary(KEY)).updatedAt, 2);
  },

  async 'of many writers with one version, exactly one wins'(store, other) {
    const race = async (expected) => {
      const versions = await Promise.all([0, 1, 2, 3, 4, 5].map((n) => extend(n % 2 ? store : other, expected, n)));
      same(versions.filter(Boolean).length, 1);
      return [versions.findIndex(Boolean), versions.find(Boolean)];
    };
    const [creator, version] = await race(undefined);
    const [extender] = await race(version);
    same(await recordsOf(store), [creator, extender]);
  },

  async 'a thread made again after a delete is a different thread'(store, other) {
    const old = await create(store);
    await extend(store, old, 'b');
    await store.addNote(KEY, 'n', 1);
    same(await other.delete(KEY), true);
    const version = await create(other, KEY, { records: ['new'] });
    same(await extend(store, old, 'late'), undefined);
    same(await store.read(KEY, old), { version, from: 0, records: ['new'] });
    same(await store.listNotes('app', ''), []);
  },

  async 'each part of a key keeps threads apart'(store) {
    const keys = [
      KEY,
      { ...KEY, namespace: 'app2' },
      { ...KEY, principal: '' },
      { ...KEY, principal: 'p-10' },
      { ...KEY, threadId: 't-10' },
      { namespace: 'app', principal: 'p-1","t', threadId: '-1' },
    ];
    for (const [n, key] of keys.entries()) await create(store, key, { records: [n], time: n });
    same(
      (await store.list(KEY)).map(({ threadId }) => threadId),
      ['t-10', 't-1'],
    );
    await store.delete(KEY);
    same(await Promise.all(keys.slice(1).map((key) => recordsOf(store, key))), [[1], [2], [3], [4], [5]]);
  },

  async 'a list has titles and times, most recently changed first'(store) {
    const version = await create(store, KEY, { title: 'First', time: 1_800_000_000_000 });
    await create(store, { ...KEY, threadId: 't-2' }, { time: 1_800_000_000_001 });
    await store.append(KEY, { expected: version, records: ['b'], time: 1_800_000_000_002, title: 'Ignored' });
    same(await store.list(KEY), [
      { threadId: 't-1', title: 'First', createdAt: 1_800_000_000_000, updatedAt: 1_800_000_000_002 },
      { threadId: 't-2', title: '', createdAt: 1_800_000_000_001, updatedAt: 1_800_000_000_001 },
    ]);
  },

  async 'a thread without a title takes the first one that it is offered'(store) {
    await store.append(KEY, { expected: await create(store), records: ['b'], time: 2, title: '007' });
    same((await store.summary(KEY)).title, '007');
  },

  async 'a rename or a note does not make a writer lose'(store, other) {
    const version = await create(store);
    same([await other.rename(KEY, 'Renamed'), await other.addNote(KEY, 'n', 1)], [true, true]);
    same((await extend(store, version, 'b')).count, 2);
    same([(await store.summary(KEY)).title, await store.readNote(KEY, 'n')], ['Renamed', 1]);
  },

  async 'the first note of a name wins'(store, other) {
    await create(store);
    const added = await Promise.all([store.addNote(KEY, 'n', false), other.addNote(KEY, 'n', { late: true })]);
    same(added.toSorted(), [false, true]);
    same(await other.readNote(KEY, 'n'), added[0] ? false : { late: true });
  },

  async 'notes are listed by namespace and by the start of their name'(store) {
    const foreign = { ...KEY, namespace: 'app2' };
    for (const key of [KEY, foreign]) await create(store, key);
    for (const name of ['a_1', 'ab1', 'A_1', 'xa_1']) await store.addNote(KEY, name, name);
    await store.addNote(foreign, 'a_2', 0);
    same(await store.listNotes('app', 'a_'), [{ key: KEY, name: 'a_1', value: 'a_1' }]);
  },

  async 'a lock has one holder, and covers one thread'(store, other) {
    const release = await store.lock(KEY, 0);
    same([await store.lock(KEY, 0), await other.lock(KEY, 0), await other.lock(KEY, 30)].filter(Boolean).length, 0);
    await (await other.lock({ ...KEY, threadId: 't-2' }, 0))();
    await release();
    await (await other.lock(KEY, 5000))();
  },

  async 'a waiter gets the lock when it is released, and a second release frees nothing'(store, other) {
    const release = await store.lock(KEY, 0);
    const waiting = other.lock(KEY, 10_000);
    await release();
    const releaseOther = await waiting;
    await release();
    same(typeof (await store.lock(KEY, 0)), 'undefined');
    await releaseOther();
  },
};
