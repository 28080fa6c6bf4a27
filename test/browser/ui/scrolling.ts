import { expect, test } from 'vitest';
import { centreOf, eventually, isInView, twoFrames } from './fixture.js';
import { dictated } from './showcase.js';

const lines = (name, count = 40) => Array.from({ length: count }, (_, at) => `${name} ${at + 1}.\n\n`).join('');
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);
const LONG_THREAD = Array.from({ length: 120 }, (_, at) => ({
  id: `${at}`,
  role: at % 2 ? 'assistant' : 'user',
  content: `M${at}`,
}));

export function scrollingTests(open) {
  test('it follows an answer only while the reader is at the end', async () => {
    const { agent, write, end } = dictated();
    const { page, log, button, say } = await open(agent);
    const line = (text) => log.getByText(text, { exact: true });
    await say('dictate');
    write(lines('First'));
    await eventually(() => isInView(line('First 40.'))).toBe(true);

    await page.mouse.move(...(await centreOf(log)));
    await page.mouse.wheel(0, -300);
    await button('Go to the latest message').waitFor();
    await log.evaluate((element) => element.scrollTo({ top: 100 }));
    const top = await topOf(line('First 10.'));
    write(lines('Second'));
    await line('Second 40.').waitFor();
    await twoFrames(page);
    expect(await topOf(line('First 10.'))).toBe(top);

    await button('Go to the latest message').click();
    write(lines('Third'));
    await eventually(() => isInView(line('Third 40.'))).toBe(true);

    await log.evaluate((element) => element.scrollTo({ top: 0 }));
    await button('Go to the latest message').waitFor();
    await log.evaluate((element) => element.scrollTo({ top: element.scrollHeight }));
    await button('Go to the latest message').waitFor({ state: 'detached' });
    write(lines('Fourth'));
    end();
    await eventually(() => isInView(button('Regenerate'))).toBe(true);

    await log.evaluate((element) => element.scrollTo({ top: 0 }));
    await button('Go to the latest message').waitFor();
    await say('Thanks');
    await eventually(() => isInView(line('You said: Thanks'))).toBe(true);
  });

  test('a long thread opens at its end, and scrolling or searching reaches the rest', async () => {
    const { page, log, button } = await open(dictated().agent, { props: { initialMessages: LONG_THREAD } });
    const message = (at) => log.getByText(`M${at}`, { exact: true });
    await eventually(() => isInView(message(119))).toBe(true);
    await eventually(() => log.evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(200);
    const shown = await log.locator('.agui-turn').count();
    expect(shown).toBeLessThan(30);

    const first = message(120 - 2 * shown);
    const top = await first.evaluate((element) => {
      element.closest('[role=log]').scrollTop = 0;
      return Math.round(element.getBoundingClientRect().y);
    });
    await message(119 - 2 * shown).waitFor();
    await twoFrames(page);
    expect(Math.abs((await topOf(first)) - top)).toBeLessThanOrEqual(1);

    await page.keyboard.press('Control+f');
    await message(0).waitFor();
    expect([await button('Show earlier messages').count(), await isInView(first)]).toEqual([0, true]);
  });

  test.for([
    ['Caps Lock', { key: 'F', code: 'KeyF', ctrlKey: true }],
    ['a Russian keyboard', { key: 'а', code: 'KeyF', ctrlKey: true }],
    ['a Dvorak keyboard', { key: 'f', code: 'KeyY', metaKey: true }],
    ['F3', { key: 'F3', code: 'F3' }],
  ])('a search that is opened with %s finds the whole thread', async ([, keys]) => {
    const { page, log, button } = await open(dictated().agent, { props: { initialMessages: LONG_THREAD } });
    await eventually(() => isInView(log.getByText('M119', { exact: true }))).toBe(true);
    await page.keyboard.press('f');
    expect(await button('Show earlier messages').count()).toBe(1);

    await page.evaluate((keys) => dispatchEvent(new KeyboardEvent('keydown', keys)), keys);
    await log.getByText('M0', { exact: true }).waitFor();
  });

  test('it fills its parent, and changes nothing outside itself', async () => {
    const { page, input } = await open(dictated().agent, {
      hasList: true,
      parentStyle: 'display: flex; width: 900px; height: 400px',
    });
    await input.fill('A line\n'.repeat(40));
    expect(await page.getByRole('region', { name: 'Chat' }).boundingBox()).toEqual({
      x: 272,
      y: 0,
      width: 628,
      height: 400,
    });
    const { selectors, outside } = await page.evaluate(() => {
      const flat = (rules) => [...rules].flatMap((rule) => (rule.selectorText ? rule : flat(rule.cssRules ?? [])));
      const rules = flat(document.styleSheets[0].cssRules).filter(({ style }) =>
        [...style].some((name) => !name.startsWith('--agui-')),
      );
      const each = rules.flatMap(({ selectorText }) => selectorText.split(/,(?![^(]*\))\s*/));
      return { selectors: each.length, outside: each.filter((selector) => !selector.startsWith('.agui')) };
    });
    expect(selectors).toBeGreaterThan(100);
    expect(outside).toEqual([]);

    const colourOf = () => input.evaluate((element) => getComputedStyle(element).color);
    await page.evaluate(() => document.body.setAttribute('data-agui-theme', 'dark'));
    expect(await colourOf()).toBe('rgb(232, 234, 238)');
    await page.addStyleTag({ content: 'body { --agui-text: rgb(1, 2, 3) }' });
    expect(await colourOf()).toBe('rgb(1, 2, 3)');
  });
}
