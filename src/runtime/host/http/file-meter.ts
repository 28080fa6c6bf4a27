/** The keys that lead from the top of a JSON body to a value. A place in a list has an empty one. */
export type BodyPath = readonly string[];

/** Counts the bytes of a JSON text that belong to files, as the text arrives. It leaves checking to the parser. */
export class FileMeter {
  length = 0;
  readonly #isFile: (path: BodyPath) => boolean;
  /** It gives one character for each byte. */
  readonly #decoder = new TextDecoder('latin1');
  readonly #path: string[] = [];
  #within: 'structure' | 'string' | 'file' = 'structure';
  /** The latest string, which a colon makes a key. */
  #string = '';
  /** A backslash that ended the last piece, and has yet to be read with what it escapes. */
  #rest = '';

  constructor(isFile: (path: BodyPath) => boolean) {
    this.#isFile = isFile;
  }

  add(piece: Uint8Array): void {
    const text = this.#rest + this.#decoder.decode(piece);
    const [inStructure, inString] = [/["{}[\]:,]|$/g, /"|\\.?|$/gs];
    this.#rest = '';
    for (let at = 0; at < text.length; ) {
      const marks = this.#within === 'structure' ? inStructure : inString;
      marks.lastIndex = at;
      const { 0: mark, index } = marks.exec(text) as RegExpExecArray;
      const end = index + mark.length;
      if (this.#within === 'file') this.length += (mark.length === 2 ? end : index) - at;
      else if (this.#within === 'string') this.#string += text.slice(at, index);
      this.#follow(mark);
      at = end;
    }
  }

  #follow(mark: string): void {
    const path = this.#path;
    if (mark === '\\') this.#rest = mark;
    else if (mark === '{' || mark === '[') path.push('');
    else if (mark === '}' || mark === ']') path.pop();
    else if (mark === ':' || mark === ',') path.splice(-1, 1, mark === ':' ? this.#string : '');
    else if (mark === '"' && this.#within !== 'structure') this.#within = 'structure';
    else if (mark === '"') {
      this.#within = this.#isFile(path) ? 'file' : 'string';
      this.#string = '';
    }
  }
}
