// Hands the page's requests to the engine, one at a time. The compiled engine arrives as a message too.
import init, { answer } from 'partscope-engine';

const waiting: unknown[] = [];
let ready = false;

function serve(request: unknown) {
  try {
    postMessage(answer(request));
  } catch (error) {
    // A trap leaves the engine unusable. No reply is an Error, so the page knows to start another worker.
    postMessage(new Error(String(error)));
  }
}

onmessage = async ({ data }: MessageEvent<unknown>) => {
  if (data instanceof WebAssembly.Module) {
    await init({ module_or_path: data });
    ready = true;
    waiting.splice(0).forEach(serve);
  } else if (ready) serve(data);
  else waiting.push(data);
};
