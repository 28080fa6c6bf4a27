/** The TypeScript blocks of a Markdown page. A first line such as `// src/agent.ts` names a block's file. */
export function samplesIn(markdown) {
  return [...markdown.matchAll(/^```(tsx?)\r?\n(.*?)^```/gms)].map(({ 1: extension, 2: code, index }) => {
    const line = markdown.slice(0, index).split('\n').length;
    const name = /^\/\/ ([\w./-]+\.[cm]?tsx?)\b/.exec(code)?.[1];
    return { file: name ?? `line-${line}.${extension}`, line, code };
  });
}
