import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const read = (file) => readFileSync(file, 'utf8');
const filesUnder = (folder, ending) =>
  readdirSync(folder, { recursive: true }).flatMap((file) => (file.endsWith(ending) ? join(folder, file) : []));
const codesIn = (text) => [...new Set(text.match(/\bERR_[A-Z_]*[A-Z]\b/g))].sort();

test('the troubleshooting page has exactly the error codes of the source', () => {
  expect(codesIn(read('docs/troubleshooting.md'))).toEqual(codesIn(filesUnder('src', '.ts').map(read).join()));
});

test.each(['README.md', ...filesUnder('docs', '.md')])('the links in %s lead somewhere', (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return (
      !existsSync(target) ||
      (anchor &&
        !read(target)
          .match(/^#+ .*/gm)
          .map(anchorOf)
          .includes(anchor))
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
