// What every contender is fed. A piece of work is `{ kind, size, history, pace, deltaBytes }`.
const WORDS = ['the ', 'fox ', 'ran ', 'far ', 'and ', 'hid ', 'out ', 'now '];
const STATE_BYTES = 200_000;

const made = [];

export function tokens(count) {
  for (let index = made.length; index < count; index++) made.push(WORDS[(index * 5 + (index >> 3)) % 8]);
  return made.slice(0, count);
}

/** Messages of about 300 characters. */
export const historyOf = (count = 0) =>
  Array.from({ length: count }, (_, index) => ({
    id: `h${index}`,
    role: index % 2 ? 'assistant' : 'user',
    content: `${index} ${tokens(74).join('')}`,
  }));

function records(bytes) {
  const items = [];
  for (let size = 0; size < bytes; size += JSON.stringify(items.at(-1)).length + 1) {
    items.push({ id: items.length, n: 0, done: false, title: tokens(14).join('') });
  }
  return items;
}

export const describeArgs = (args) => `tool ${args?.items?.length ?? 0} ${args?.end ?? ''}`;
/** A contender that offers no partial arguments is spared the parsing. */
export const describeRawArgs = (raw) => (raw.endsWith('"DONE"}') ? describeArgs(JSON.parse(raw)) : `raw ${raw.length}`);
export const describeState = (state) =>
  state?.items ? `rev ${state.rev} sum ${state.items.reduce((sum, { n }) => sum + n, 0)}` : '';

const KINDS = {
  text(size) {
    const deltas = tokens(size);
    return { deltas, expected: deltas.join('') };
  },
  /** The agent's own tool steps, which only a row with an agent can take. */
  loop: () => ({ expected: 'done' }),
  args(size, deltaBytes = 20) {
    const args = { items: records(size), end: 'DONE' };
    const deltas = JSON.stringify(args).match(new RegExp(`.{1,${deltaBytes}}`, 'g'));
    return { args, deltas, expected: describeArgs(args) };
  },
  patches(size) {
    const snapshot = { rev: 0, items: records(STATE_BYTES) };
    const final = structuredClone(snapshot);
    const deltas = Array.from({ length: size }, (_, index) => {
      const at = index % snapshot.items.length;
      const value = index + 1;
      final.rev = value;
      final.items[at].n = value;
      return [`/items/${at}/n`, '/rev'].map((path) => ({ op: 'replace', path, value }));
    });
    return { snapshot, final, deltas, expected: describeState(final) };
  },
};

/** The deltas of a piece of work, and the text that the page must end up showing. */
export const contentOf = ({ kind, size, deltaBytes }) => KINDS[kind](size, deltaBytes);
