// What wasm-bindgen generates from web/engine.
declare module 'partscope-engine' {
  export default function init(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export function rehearse(): void;
  export function answer(request: unknown): unknown;
}
