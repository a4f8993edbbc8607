// Share links: named texts, compressed into the fragment as `#kind=1.…`. A browser sends the fragment to no server.
import { fragment, setFragment } from './address';

export type Texts = Record<string, string>;

const VERSION = '1';
/** Chromium opens no longer address. */
const MOST_CHARACTERS = 2_000_000;
const MOST_MEBIBYTES = 16;
const DAMAGED = 'This link is cut short or damaged. Chat clients do that to long links: ask for it again, in a file if need be.';

export function isTexts(value: unknown): value is Texts {
  return value instanceof Object && !Array.isArray(value) && Object.values(value).every((text) => typeof text === 'string');
}

export async function makeLink(kind: string, texts: Texts): Promise<string> {
  const json = new Blob([JSON.stringify(texts)]);
  if (json.size > MOST_MEBIBYTES << 20) throw new Error(`This is more than the ${MOST_MEBIBYTES} MiB that a link can hold.`);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(''));
  // The last letter keeps a chat client from taking a final `-` or `_` for punctuation, and shows that the link is whole.
  const payload = `${base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}.z`;
  if (payload.length > MOST_CHARACTERS) throw new Error('This is too long for a link: browsers open at most 2 million characters.');
  return new URL(`#${kind}=${VERSION}.${payload}`, location.href).href;
}

/** Reads the link in the address, if there is one of this kind, and leaves only `#kind` there. */
export async function takeLink(kind: string): Promise<Texts | undefined> {
  const link = fragment();
  if (!link.startsWith(`${kind}=`)) return undefined;
  const [version, payload, end] = link.slice(kind.length + 1).split('.');
  setFragment(kind);
  if (Number(version) > Number(VERSION)) throw new Error('This link comes from a newer Partscope. Open it on the site that made it.');
  if (version !== VERSION || !payload || !end) throw new Error(DAMAGED);

  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MOST_MEBIBYTES << 20) output.error();
      else output.enqueue(chunk);
    },
  });
  const unpack = async (): Promise<unknown> => {
    const packed = Uint8Array.from(atob(payload.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
    return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream('deflate')).pipeThrough(limit)).json();
  };
  const texts = await unpack().catch(() => undefined);
  if (isTexts(texts)) return texts;
  throw new Error(size > MOST_MEBIBYTES << 20 ? `This link holds more than the limit of ${MOST_MEBIBYTES} MiB.` : DAMAGED);
}
