import { createElement, type ReactElement, useMemo } from 'react';
import { useOptions } from '../options.js';
import { blockReader } from './blocks.js';
import { Block } from './elements.js';

export interface MarkdownProps {
  readonly text: string;
  /** More is to come, so unfinished syntax at the end is shown as if it were finished. */
  readonly isStreaming?: boolean | undefined;
}

/**
 * Renders GitHub Flavored Markdown. HTML is shown as text, only web, email and phone links work, and an image
 * loads only when the user asks for it.
 *
 * @example
 * <Markdown text={text} isStreaming={status === 'running'} />
 */
export function Markdown({ text, isStreaming = false }: MarkdownProps): ReactElement {
  const hasMaths = useOptions().components.Math !== undefined;
  const read = useMemo(() => blockReader(hasMaths), [hasMaths]);
  const blocks = useMemo(() => {
    try {
      return read(text, isStreaming);
    } catch {
      // Thousands of nested quotes overflow the parser's stack.
      return undefined;
    }
  }, [read, text, isStreaming]);

  return (
    <div className="agui-markdown" key={String(hasMaths)}>
      {blocks?.map((token, key) =>
        createElement(Block, { key, token, depth: 0, isStreaming: isStreaming && key === blocks.length - 1 }),
      ) ?? <p className="agui-plain">{text}</p>}
    </div>
  );
}
