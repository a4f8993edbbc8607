// The first script to run. It starts the worker and both compilations at once, so that neither waits for the other.
import { assetUrl } from './assets';

/** `worker.ts`, bundled. The build puts it here, which saves a request. */
declare const WORKER_SOURCE: string;

interface Page {
  default(options: { module_or_path: Promise<WebAssembly.Module> }): Promise<unknown>;
  start(spawnWorker: () => Worker): void;
}

const folder = (document.currentScript as HTMLScriptElement).src;
const asset = (name: string) => assetUrl(name, folder);

async function compile(name: string): Promise<WebAssembly.Module> {
  const response = await fetch(asset(name));
  // Streaming insists on a media type that some static hosts do not send.
  return response.headers.get('Content-Type') === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** A worker that is made from a blob is bound by the page's Content-Security-Policy, and can be made again after the
 * site has been replaced by a newer release. */
const workerAddress = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));

function spawn(engine: Promise<WebAssembly.Module>): Worker {
  const worker = new Worker(workerAddress);
  const report = (cause: string) => worker.dispatchEvent(new MessageEvent('message', { data: new Error(cause) }));
  worker.onerror = ({ message }) => report(message ?? 'The worker did not load.');
  worker.addEventListener('message', (event: MessageEvent<unknown>) => {
    // A text names the lock that the worker holds while it lives.
    if (typeof event.data !== 'string') return;
    event.stopImmediatePropagation();
    void navigator.locks.request(event.data, () => report('The browser ended the worker.'));
  });
  void engine.then((module) => worker.postMessage(module));
  return worker;
}

const parsed = new Promise((resolve) => {
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', resolve);
  else resolve(undefined);
});

async function boot() {
  const engine = compile('partscope-engine_bg.wasm');
  const module = compile('partscope-page_bg.wasm');
  const spare = [spawn(engine)];
  const page = (await import(asset('partscope-page.js'))) as Page;
  await Promise.all([page.default({ module_or_path: module }), parsed]);
  page.start(() => spare.pop() ?? spawn(engine));
  await engine;
}

boot().catch(async (error: unknown) => {
  await parsed;
  document.body.textContent = `Partscope could not start. Reload the page, or try a newer browser. (${String(error)})`;
});
