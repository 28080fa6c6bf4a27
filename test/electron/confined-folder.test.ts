import { chmod, link, readdir, readFile, stat, symlink } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { confinedFolder } from '../../demo/electron/main/confined-folder.js';
import { diskWith } from './support/electron.js';

async function chosenFolder() {
  const disk = await diskWith({
    'chosen/notes/a.txt': 'mine',
    'chosen/..dots.txt': 'dots',
    'chosen/large.txt': 'x'.repeat(100_001),
    'chosen-not/key.txt': 'secret',
  });
  const links = {
    in: 'notes',
    out: '../chosen-not',
    'key.txt': '../chosen-not/key.txt',
    dangling: '../chosen-not/new',
    loop: 'loop',
  };
  for (const [name, target] of Object.entries(links)) await symlink(target, disk(`chosen/${name}`));
  const outside = async () => [await readdir(disk('chosen-not')), await readFile(disk('chosen-not/key.txt'), 'utf8')];
  return { disk, outside, ...confinedFolder(disk('chosen')) };
}

const UNTOUCHED = [['key.txt'], 'secret'];
const REFUSAL = { name: 'ToolError' };

test('reads, writes and lists inside the folder, also through a link that stays in it', async () => {
  const { list, read, write } = await chosenFolder();
  await write('in/b.txt', 'né');
  expect([await list('in'), await read('notes/b.txt'), await read('..dots.txt')]).toEqual([
    ['a.txt', 'b.txt'],
    'né',
    'dots',
  ]);
});

test.each([
  '..',
  '../chosen-not/key.txt',
  'notes/../../chosen-not/new',
  'out',
  'out/key.txt',
  'out/new',
  'key.txt',
  'dangling',
  'dangling/new',
  'loop',
  'a\0b/c',
])('refuses %j', async (path) => {
  const { list, read, write, outside } = await chosenFolder();
  for (const use of [list, read, write]) await expect(use(path, 'text')).rejects.toMatchObject(REFUSAL);
  expect(await outside()).toEqual(UNTOUCHED);
});

test('refuses an absolute path outside, in the same words whether or not it exists', async () => {
  const { disk, read } = await chosenFolder();
  for (const path of [disk('chosen-not/key.txt'), disk('chosen-not/none.txt')]) {
    await expect(read(path)).rejects.toThrow(`${path} is not in the chosen folder.`);
  }
});

test('replacing a file keeps its mode, and leaves alone a hard link to it', async () => {
  const { disk, read, write, outside } = await chosenFolder();
  await link(disk('chosen-not/key.txt'), disk('chosen/hard.txt'));
  await chmod(disk('chosen/hard.txt'), 0o600);
  await write('hard.txt', 'new');
  expect([await read('hard.txt'), await outside()]).toEqual(['new', UNTOUCHED]);
  expect((await stat(disk('chosen/hard.txt'))).mode & 0o777).toBe(0o600);
});

test('says why a folder or a large file cannot be used', async () => {
  const { list, read, write } = await chosenFolder();
  await expect(read('notes')).rejects.toThrow('notes is not a file.');
  await expect(read('large.txt')).rejects.toThrow('larger than');
  await expect(list('large.txt')).rejects.toThrow('is not a folder.');
  await expect(write('notes', '')).rejects.toThrow('not a file.');
});
