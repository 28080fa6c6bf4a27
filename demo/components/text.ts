import type { Message } from 'agui-local/client';

export function textOf({ content }: Message): string {
  if (typeof content === 'string') return content;
  return Array.isArray(content) ? content.map((part) => (part.type === 'text' ? part.text : '')).join('') : '';
}

/** `write_file` reads as "Write file". */
export function labelOf(name: string): string {
  const words = name.replace(/[_-]+/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const plain = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
