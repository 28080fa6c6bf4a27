import { interleave, median, number } from './figures.js';
import { TooSlow } from './tab.js';

export const OURS = 'agui-local';

/** A contender whose samples have taken this long in all is not asked for more. A paced row gets three times that. */
const ENOUGH_MS = 10_000;

/** A new tab, an unmeasured run to warm it, and then the measured one. */
function sample(lab, page, work, warmUp) {
  return lab.withTab(page, async (tab) => {
    await tab.call('prepare', { ...work, size: Math.ceil(work.size * warmUp) });
    await tab.call('run');
    await tab.call('prepare', work);
    // The thread's own time, which other work on the machine hardly changes.
    const before = await tab.busyMs('threadTicks');
    const result = await tab.measure('run');
    return { ...result, 'main thread': (await tab.busyMs('threadTicks')) - before };
  });
}

/**
 * A row that gives the same work to several pages. `warmUp` is the share of the work that is done first, unmeasured.
 * `repeats` multiplies the samples, for work so short that noise matters.
 * `goals` gets each contender's medians, and the ratio of the best other contender's `metric` to ours. A page that
 * `isReference` is timed and shown, and counts towards no goal.
 */
export function comparison({ title, pages, work: usual, warmUp, repeats = 1, metric = 'ms', goals = () => [] }) {
  async function measure(lab, { runs, scale, history = usual.history, pace = usual.pace, isWanted }) {
    const work = { ...usual, size: Math.ceil(usual.size * scale), history, pace };
    const names = Object.keys(pages).filter((name) => name === OURS || isWanted(name, pages[name]));
    for (const name of names) await lab.build(pages[name]);
    const samples = await interleave(
      names,
      runs * repeats,
      (name) =>
        sample(lab, pages[name], work, warmUp).catch((cause) => {
          if (cause instanceof TooSlow && name !== OURS) return { ms: Infinity, [metric]: Infinity };
          throw new Error(`${name} failed.`, { cause });
        }),
      (taken) => taken.reduce((sum, { ms }) => sum + ms, 0) > (typeof pace === 'number' ? 3 : 1) * ENOUGH_MS,
    );

    const valuesOf = (name, key) => samples[name].map((each) => each[key]);
    const mediansOf = (name) => Object.keys(samples[name][0]).map((key) => [key, median(valuesOf(name, key))]);
    const medians = Object.fromEntries(names.map((name) => [name, Object.fromEntries(mediansOf(name))]));
    const ratioOf = (name) => medians[name][metric] / medians[OURS][metric];
    const rivals = names.filter((name) => name !== OURS && !pages[name].isReference);
    const lead = (counts = () => true) => Math.min(...rivals.filter(counts).map(ratioOf));
    const table = names.map((name) => ({
      [JSON.stringify(work)]: name,
      ...medians[name],
      [`range of ${metric}`]: [Math.min, Math.max].map((end) => number(end(...valuesOf(name, metric)))).join(' to '),
      samples: samples[name].length,
      'x ours': ratioOf(name),
    }));
    return { table, goals: rivals.length > 0 ? goals({ lead, ours: medians[OURS] }) : [] };
  }
  return { title, measure };
}
