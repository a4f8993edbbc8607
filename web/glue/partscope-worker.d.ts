// What wasm-bindgen generates from web/worker.
declare module 'partscope-worker' {
  export default function init(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export function answer(request: unknown): unknown;
}
