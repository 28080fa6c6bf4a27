// @vitest-environment jsdom
import { fireEvent, render, screen } from '@testing-library/react';
import { Markdown } from 'agui-local/ui';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { plainServer } from '../support/client.js';
import { log, press, showChat, transcript } from './render.js';

const drawn = (text, isStreaming = false) =>
  render(<Markdown text={text} isStreaming={isStreaming} />).container.firstChild;
const htmlOf = (element) => element.innerHTML.replace(/ dir="\w+"/g, '');
const answerOf = (content, props) =>
  showChat(plainServer(() => []).client, { initialMessages: [{ id: 'a', role: 'assistant', content }], ...props });

test('tables, code, lists and marks are elements', () => {
  const page = drawn(
    '# Title\n\n**a** *b* ~~c~~ `d`\n\n| x | y |\n|---|--:|\n| 1 | 2 |\n\n3. e\n   - [x] f\n\n```ts\n<g> &amp;\n```',
  );
  const textOf = (selector) => page.querySelector(selector).textContent;
  expect(
    ['h2', 'strong', 'em', 'del', 'p code', 'td[data-align=right]', 'ol[start="3"] ul li', 'pre'].map(textOf),
  ).toEqual(['Title', 'a', 'b', 'c', 'd', '2', 'f', '<g> &amp;']);
  expect(page.querySelector('[type=checkbox]').checked).toBe(true);
});

test.each([
  '<img src="/a.png" onerror="alert(1)">',
  'a <b>bold</b> <script>alert(1)</script>',
  '<iframe src="/a"></iframe>',
  '<!-- a -->',
])('raw HTML stays text: %s', (html) => {
  const page = drawn(html);
  expect(page.textContent).toBe(html);
  expect([...page.querySelectorAll('*')].map(({ localName }) => localName)).toEqual(['p']);
});

test.each([
  ['AT&amp;T &lt;b&gt; &#36;5 &#x1F600; &amp;lt; &#38;lt; &constructor;', 'AT&T <b> $5 😀 &lt; &lt; &constructor;'],
  ['20~25 and 30~35', '20~25 and 30~35'],
  ['snake_case_name and 2 * 3 * 4', 'snake_case_name and 2 * 3 * 4'],
])('ordinary text is left alone: %s', (text, shown) => expect(drawn(text).textContent).toBe(shown));

test.each([
  'javascript:alert(1)',
  'JaVaScRiPt:alert(1)',
  '&#106;avascript:alert(1)',
  'java&#9;script:alert(1)',
  'data:text/html,a',
  'vbscript:a',
  'file:///a',
  'blob:a',
])('a link to %s is only text', (address) => {
  const page = drawn(`[go](${address}) [ref] <${address}>\n\n[ref]: ${address}`);
  expect(page.textContent).toContain('go ref');
  expect(page.querySelector('a')).toBeNull();
});

test('a link to the web opens apart from the app, and tells it nothing', () => {
  const links = [...drawn('[a](https://example.com/?a=1&amp;b=2) [b](/help) c@example.com').querySelectorAll('a')];
  expect(links.map((link) => link.getAttribute('href'))).toEqual([
    'https://example.com/?a=1&b=2',
    '/help',
    'mailto:c@example.com',
  ]);
  expect(links[0]).toMatchObject({ target: '_blank', rel: 'noopener noreferrer' });
});

test.each([
  '![a](https://cdn.example.test.other.test/a.png)',
  '![a](https://cdn.example.test@other.test/a.png)',
  '![a](http://cdn.example.test/a.png)',
  '![a](/leave?to=https://other.test/secret)',
  '![a](/sign-out)',
  '![a](//other.test/a.png)',
  '![a](/\\other.test/a.png)',
  '![a](https:other.test/a.png)',
  '[![a](https://other.test/a.png)](https://example.com)',
  '![a][ref]\n\n[ref]: https://other.test/a.png',
])('an image from an origin that is not listed waits until the person asks: %s', (text) => {
  answerOf(text, { imageOrigins: ['https://cdn.example.test', 'other.test', ''] });
  expect(transcript().querySelector('img, a button')).toBeNull();
  fireEvent.click(log().getByText(/^Load image from /));
  expect(transcript().querySelector('img').getAttribute('referrerpolicy')).toBe('no-referrer');
});

test("images from a listed origin, which may be the page's, and from the text itself load at once", () => {
  answerOf('![a](/a.png) ![b](https://cdn.example.test/b.png) ![c](data:image/png;base64,AAAA)', {
    imageOrigins: ['/', 'https://cdn.example.test/'],
  });
  expect(transcript().querySelectorAll('img')).toHaveLength(3);
  fireEvent.error(log().getByAltText('b'));
  log().getByText('The image could not be loaded.');
});

test('leave to load one image does not pass to another in its place', async () => {
  const { rerender, container } = render(<Markdown text="![a](https://other.test/a.png)" />);
  await press('Load image from other.test');
  rerender(<Markdown text="![a](https://other.test/a.png?secret)" />);
  expect(container.querySelector('img')).toBeNull();
});

test.each([
  ['a **bold', '<p>a <strong>bold</strong></p>'],
  ['a **bold*', '<p>a <strong>bold</strong></p>'],
  ['a **bold and *more ', '<p>a <strong>bold and <em>more</em></strong></p>'],
  ['a **', '<p>a</p>'],
  ['a `co*de', '<p>a <code>co*de</code></p>'],
  ['see [the pol', '<p>see the pol</p>'],
  ['see [the policy](https://exa', '<p>see the policy</p>'],
  ['see ![a chart](https://exa', '<p>see</p>'],
  ['a line\n-', '<p>a line</p>'],
  ['a\n\n| x | y |\n|--', '<p>a</p>'],
  ['2 * 3 and snake_case and list[0', '<p>2 * 3 and snake_case and list[0</p>'],
])('while it streams, %j shows no syntax', (text, html) => expect(htmlOf(drawn(text, true))).toBe(html));

test('code and finished text are never mended', () => {
  expect(drawn('- a\n\n  ```\n  x = **y [z', true).querySelector('pre').textContent).toBe('x = **y [z');
  expect(drawn('a **bold').textContent).toBe('a **bold');
});

test('however a text is cut, it reads as it does whole, and finished blocks keep their elements', () => {
  const block = fc.constantFrom(
    '# A',
    'b **c** `d`',
    '1. e\n2. f',
    '3. g',
    '- h\n  - i',
    '```\nj\n\nk\n```',
    '| l |\n|---|\n| m |',
    '> n',
    '---',
    'o\r\np',
    '- [q][r]',
    '[r]: /s',
  );
  const cases = [fc.array(block, { maxLength: 7 }), fc.integer({ min: 2, max: 12 })];
  fc.assert(
    fc.property(...cases, (blocks, step) => {
      const text = `First.\n\n${blocks.join('\n\n')}`;
      const { container, rerender } = render(<Markdown text="First." isStreaming />);
      const first = container.querySelector('p');
      for (let end = 6; end < text.length + step; end += step)
        rerender(<Markdown text={text.slice(0, end)} isStreaming />);
      if (!text.includes('[r]')) expect(htmlOf(container.firstChild)).toBe(htmlOf(drawn(text, true)));
      rerender(<Markdown text={text} />);
      expect(htmlOf(container.firstChild)).toBe(htmlOf(drawn(text)));
      expect(container.querySelector('p')).toBe(first);
    }),
    { seed: 16, numRuns: 30 },
  );
});

test.each([100, 5000])('%i nested quotes still show their text', (depth) => {
  const page = drawn(`${'> '.repeat(depth)}the end`);
  expect(page.textContent).toContain('the end');
  expect(page.querySelectorAll('blockquote').length).toBeLessThan(40);
});

test('highlighting and maths are slots, and prices are no formulas', () => {
  const components = {
    Code: ({ code, language, isStreaming }) => <samp>{[language, code, isStreaming].join()}</samp>,
    Math: ({ tex, isBlock }) => <var>{`${isBlock ? 'block' : 'inline'} ${tex}`}</var>,
  };
  answerOf('From $5 to **$10**, or 3$ and 4$. Let $x_1$ be \\(y\\).\n\n$$\na * b * c\n$$\n\n```py title\npass\n```', {
    components,
  });
  const textsOf = (selector) => [...transcript().querySelectorAll(selector)].map(({ textContent }) => textContent);
  expect(textsOf('var')).toEqual(['inline x_1', 'inline y', 'block a * b * c']);
  expect(textsOf('strong, samp')).toEqual(['$10', 'py,pass,false']);
  expect(drawn('Let $x$ be').textContent).toBe('Let $x$ be');
});

test('a highlighter that throws leaves the plain code', () => {
  const errors = vi.spyOn(console, 'error').mockImplementation(() => {});
  const quiet = (event) => event.preventDefault();
  addEventListener('error', quiet);
  answerOf('```\nplain\n```', { components: { Code: () => JSON.parse('') } });
  expect(screen.getByText('plain').localName).toBe('code');
  removeEventListener('error', quiet);
  errors.mockRestore();
});
