import { expect, test } from 'vitest';
import { testHost } from '../../support/host.js';
import { agent, dataPart, filesIn, jpeg, PNG } from './support.js';

const binary = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const ZIP = binary('PK\x03\x04\x14\0\0\0');
const MP4 = binary('\0\0\0\x18ftypmp42\0\0\0\0');
const WEBM = binary('\x1a\x45\xdf\xa3\x01\0\0\0');
const EXCEL = 'application/vnd.ms-excel';
const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
const UNKNOWN = 'application/octet-stream';

test.each([
  ['notes.md', '', '# Notes', 'text/markdown'],
  ['NOTES.MD', UNKNOWN, '\ufeff# Notes', 'text/markdown'],
  ['prices.csv', EXCEL, 'teapot,47', 'text/csv'],
  ['utf-16le.csv', EXCEL, utf16('teapot,47'), 'text/csv'],
  ['utf-16be', '', utf16('teapot').swap16(), 'text/plain'],
  ['windows-1252.csv', EXCEL, binary('Größe;47'), 'text/csv'],
  ['windows-1252.srt', 'application/x-subrip', binary('1\r\nGröße\r\n'), 'text/plain'],
  ['windows-1252.xls', EXCEL, binary('Größe\t47'), 'text/plain'],
  ['LIESMICH', '', binary('Größe\r\n\x1a'), 'text/plain'],
  ['no-nul.bin', '', binary('\xf6\x01\x02\n'), UNKNOWN],
  ['stray-nul.csv', EXCEL, 'name,price\nteapot\0,47\ncup,3\n', 'text/csv'],
  ['really-csv.xls', EXCEL, 'teapot\t47', 'text/plain'],
  ['main.ts', 'video/mp2t', 'export const a = 1;', 'text/plain'],
  ['main.py', 'text/x-python; charset=utf-8', 'print(1)', 'text/x-python'],
  ['run.sh', 'application/x-sh', '#!/bin/sh', 'text/plain'],
  ['Makefile', '', 'all: build', 'text/plain'],
  ['a.constructor', '', 'text', 'text/plain'],
  ['cars.txt', '', 'BMW and others', 'text/plain'],
  ['colours.log', '', '\x1b[31mred\x07', 'text/plain'],
  ['data.json', '', '{}', 'application/json'],
  ['logo.svg', '', '<svg/>', 'image/svg+xml'],
  ['not-found.jpg', 'image/jpeg', 'Not found.\n', 'text/plain'],
  ['stand-in.png', 'image/png', 'Good png', 'image/png'],
  ['empty', '', '', 'text/plain'],
  ['data.bin', UNKNOWN, PNG, 'image/png'],
  ['shot.jpg', 'image/jpeg', PNG, 'image/png'],
  ['shot.txt', 'text/plain', PNG, 'image/png'],
  [undefined, 'image/jpg', jpeg(20), 'image/jpeg'],
  ['photo.heic', '', binary('\0\0\0\x18ftypheic\0\0\0\0'), 'image/heic'],
  ['photo.avif', 'image/avif', binary('\0\0\0\x18ftypavif\0\0\0\0'), 'image/avif'],
  ['paper', 'text/plain', '%PDF-1.4 all in ASCII', 'application/pdf'],
  ['voice.mp3', 'audio/mpeg', binary('RIFF\0\0\0\0WAVEfmt '), 'audio/wav'],
  ['voice.m4a', 'audio/mp4', MP4, 'audio/mp4'],
  ['film.png', 'image/png', MP4, 'video/mp4'],
  [undefined, 'audio/webm;codecs=opus', WEBM, 'audio/webm'],
  ['film.webm', '', WEBM, 'video/webm'],
  ['letter.docx', '', ZIP, DOCX],
  ['archive', '', ZIP, 'application/zip'],
  ['noise.txt', 'text/plain', binary('\x01\0\x02'), UNKNOWN],
  ['odd', 'not a type', binary('\x01\0\x02'), UNKNOWN],
])('%s, sent as "%s", is stored as what it is', async (filename, declared, bytes, mimeType) => {
  const host = testHost({ agent });
  await host.send([dataPart(bytes, filename, declared)]);
  const type = /^(image|audio|video)/.exec(mimeType)?.[0] ?? 'document';
  const value = Buffer.from(bytes).toString('base64');
  expect(filesIn((await host.load()).messages)).toMatchObject([{ type, source: { mimeType, value } }]);
});
