// The whole site as one HTML file that works from disk.
import { base64, fetchAsset } from './assets';
import { download } from './transfer';

/** Runs in the saved file, from its own source text, so it can use nothing else of this module. */
async function unpack() {
  const element = document.getElementById('assets') as HTMLElement;
  if (!location.hash) history.replaceState(null, '', element.dataset.start);
  const types: Record<string, string> = { js: 'text/javascript', css: 'text/css', wasm: 'application/wasm' };
  const typeOf = (name: string) => types[name.replace(/.*\./, '')] ?? '';
  const contents = new Map<string, Blob | string>();
  for (const [name, packed] of JSON.parse(element.textContent ?? '') as [string, string][]) {
    const gzip = await (await fetch(`data:;base64,${packed}`)).blob();
    const content = new Response(gzip.stream().pipeThrough(new DecompressionStream('gzip')));
    contents.set(name, await (typeOf(name).startsWith('text/') ? content.text() : content.blob()));
  }
  const urls: Record<string, string> = (window.partscopeAssets = {});
  const publish = (name: string): string => {
    if (urls[name]) return urls[name];
    let content = contents.get(name) ?? '';
    const link = (path: string, start: string, file: string) => (contents.has(file) ? start + publish(file) : path);
    if (typeof content === 'string') content = content.replace(/((?:from|url\()\s*["']?)\.\/([\w.-]+)/g, link);
    return (urls[name] = URL.createObjectURL(new Blob([content], { type: typeOf(name) })));
  };
  [...contents.keys()].forEach(publish);
  const add = (tag: string, properties: object) => document.head.append(Object.assign(document.createElement(tag), properties));
  add('link', { rel: 'stylesheet', href: urls['site.css'], onload: () => add('script', { src: urls['boot.js'] }) });
}

async function pack(): Promise<string> {
  const names = JSON.parse(await (await fetchAsset('files.json', import.meta.url)).text()) as string[];
  const entry = async (name: string) => {
    const gzip = (await fetchAsset(name, import.meta.url)).stream().pipeThrough(new CompressionStream('gzip'));
    return [name, await base64(await new Response(gzip).blob())];
  };
  return JSON.stringify(await Promise.all(names.map(entry)));
}

/** The file opens where `link` does. */
export async function saveOffline(link: string) {
  const { search, hash } = new URL(link);
  const assets = document.getElementById('assets')?.textContent ?? (await pack());
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join('');
  const policy = `default-src 'none'; script-src 'nonce-${nonce}' blob: 'wasm-unsafe-eval'; worker-src blob:; connect-src blob: data:; style-src blob: 'unsafe-inline'; font-src blob:; img-src blob: data:; base-uri 'none'; form-action 'none'`;
  // An address has its quotes and angle brackets escaped already.
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Partscope</title>
${document.querySelector('link[rel=icon]')?.outerHTML ?? ''}
<div id="app"></div>
<script type="application/json" id="assets" data-start="${(search + hash).replaceAll('&', '&amp;')}">${assets}</script>
<script nonce="${nonce}">(${String(unpack)})()</script>
</html>
`;
  download('partscope.html', page);
}
