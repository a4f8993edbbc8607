// Hands the page's requests to the engine, one at a time. The compiled engine arrives as a message too.
import init, { answer, rehearse } from 'partscope-engine';

const waiting: unknown[] = [];
let ready = false;

/** No other message is an Error, so the page knows to start another worker. */
function die(error: unknown) {
  ready = false;
  postMessage(new Error(String(error)));
}

function serve(request: unknown) {
  try {
    postMessage(answer(request));
  } catch (error) {
    // A trap leaves the engine unusable.
    die(error);
  }
}

onmessage = async ({ data }: MessageEvent<unknown>) => {
  if (data instanceof WebAssembly.Module) {
    await init({ module_or_path: data }).then(() => (ready = true), die);
    while (ready && waiting.length) serve(waiting.shift());
    if (ready) rehearse();
  } else if (ready) serve(data);
  else waiting.push(data);
};

// The browser frees this lock however the worker ends, which tells `boot.ts` of a death that sends no message.
const lock = `partscope.worker.${Math.random()}`;
navigator.locks?.request(lock, () => new Promise(() => postMessage(lock))).catch(() => {});
