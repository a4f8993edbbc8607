// The whole site as one HTML file that works from disk.
import { base64, fetchAsset, fontFiles } from './assets';
import { download } from './transfer';

/** Each comes after the files that it names. */
const FILES = ['site.css', 'icon.svg', 'glue.js', 'partscope-page.js', 'partscope-page_bg.wasm', 'partscope-engine_bg.wasm', 'worker.js', 'boot.js'];

/** Runs in the saved file, from its own source text, so it can use nothing else of this module. */
async function unpack() {
  const element = document.getElementById('assets') as HTMLElement;
  if (!location.hash) history.replaceState(null, '', element.dataset.start);
  const types: Record<string, string> = { js: 'text/javascript', css: 'text/css', svg: 'image/svg+xml', wasm: 'application/wasm' };
  const urls: Record<string, string> = (window.partscopeAssets = {});
  for (const [name, packed] of JSON.parse(element.textContent ?? '') as [string, string][]) {
    const type = types[name.replace(/.*\./, '')] ?? '';
    const gzip = await (await fetch(`data:;base64,${packed}`)).blob();
    let content: Blob | string = await new Response(gzip.stream().pipeThrough(new DecompressionStream('gzip'))).blob();
    const link = (path: string, start: string, file: string) => (urls[file] ? start + urls[file] : path);
    if (type.startsWith('text/')) content = (await content.text()).replace(/((?:from|url\()\s*["']?)\.\/([\w.-]+)/g, link);
    // From disk, a worker cannot be a module, and only a module may name its own address.
    if (name === 'worker.js') content = String(content).replace(/import\.meta\.url/g, 'location.href');
    urls[name] = URL.createObjectURL(new Blob([content], { type }));
  }
  const add = (tag: string, properties: object) => document.head.append(Object.assign(document.createElement(tag), properties));
  add('link', { rel: 'icon', href: urls['icon.svg'] });
  add('link', { rel: 'stylesheet', href: urls['site.css'], onload: () => add('script', { src: urls['boot.js'] }) });
}

async function pack(): Promise<string> {
  const fonts = (await fontFiles(import.meta.url)).map(([, file]) => file.replace('./', ''));
  const entry = async (name: string) => {
    const gzip = (await fetchAsset(name, import.meta.url)).stream().pipeThrough(new CompressionStream('gzip'));
    return [name, await base64(await new Response(gzip).blob())];
  };
  return JSON.stringify(await Promise.all([...fonts, ...FILES].map(entry)));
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
<div id="app"></div>
<script type="application/json" id="assets" data-start="${(search + hash).replaceAll('&', '&amp;')}">${assets}</script>
<script nonce="${nonce}">(${String(unpack)})()</script>
</html>
`;
  download('partscope.html', page);
}
