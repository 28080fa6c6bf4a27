import { filetypeinfo } from 'magic-bytes.js';
import { lookup } from 'mrmime';
import { markedEncoding } from '../../shared/files.js';

const UNKNOWN = 'application/octet-stream';
const PDF = 'application/pdf';
const MEDIA_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/;
const TEXTUAL = /^text\/|[/+](json|xml)$/;
/** Many formats begin as these do, so that a name or a type can say more than the signature. */
const CONTAINER = /^(video|application)\/|\/(ogg|mp4|x-matroska)$/;
/** Types that no system gives to text by mistake, as they give `video/mp2t` to TypeScript. */
const NEVER_TEXT = /^(image|audio)\/|\/(pdf|mp4|webm|quicktime)$/;
/** A file of one of these types would have begun with its signature. */
const SIGNED = /\/(pdf|png|jpeg|gif|webp)$/;

/** What a file is, by its bytes first, and then by its name and the type that its sender declared. */
export function fileTypeOf(bytes: Uint8Array, filename = '', declared = ''): string {
  const extension = /\.(\w+)$/.exec(filename)?.[1]?.toLowerCase() ?? '';
  const named = lookup(extension);
  const essence = declared.split(';')[0]?.trim().toLowerCase();
  const labels = [essence, named].filter((type): type is string => MEDIA_TYPE.test(type ?? '') && type !== UNKNOWN);
  const signatures = filetypeinfo(bytes).flatMap(({ extension = '', mime }) =>
    mime ? { extension, type: lookup(extension) ?? mime } : [],
  );
  const [signed] = signatures;
  // A PDF may be ASCII throughout.
  if (signed?.type === PDF) return PDF;

  // Text comes before signatures, some of which are a letter or two. Browsers know few kinds of text, so the name leads.
  const textLabel = labels.findLast((type) => TEXTUAL.test(type));
  const content = contentOf(bytes);
  if (content !== 'binary' && textLabel) return textLabel;
  if (content === 'lines') return 'text/plain';
  // A few words are too little to overrule a sender who says that this is a picture.
  if (content === 'words') return labels.find((type) => NEVER_TEXT.test(type)) ?? 'text/plain';

  const binaryLabels = labels.filter((type) => !TEXTUAL.test(type));
  if (!signed) return binaryLabels[0] ?? (bytes.length > 0 ? UNKNOWN : 'text/plain');
  if (!CONTAINER.test(signed.type)) return signed.type;
  const plausible = binaryLabels.find((type) => !SIGNED.test(type));
  return plausible ?? (signatures.find((signature) => signature.extension === extension) ?? signed).type;
}

/** Not white space, the end-of-file mark of DOS, or the escape of a terminal. */
const isControl = (byte: number): boolean => byte < 9 || (byte > 13 && byte < 26) || (byte > 27 && byte < 32);

/** `unclear` is blank, or may be text with a stray NUL or control character. */
function contentOf(bytes: Uint8Array): 'lines' | 'words' | 'unclear' | 'binary' {
  try {
    const text = new TextDecoder(markedEncoding(bytes), { fatal: true }).decode(bytes);
    // Fixed-width exports leave a NUL here and there.
    if (text.includes('\0')) return text.replaceAll('\0', '').length > 0.95 * text.length ? 'unclear' : 'binary';
    if (!/[^\s\p{Cc}]/u.test(text)) return 'unclear';
    return /[\r\n]/.test(text) ? 'lines' : 'words';
  } catch {
    if (bytes.some(isControl)) return bytes.includes(0) ? 'binary' : 'unclear';
    // It is text in an older encoding.
    return bytes.includes(10) ? 'lines' : 'words';
  }
}
