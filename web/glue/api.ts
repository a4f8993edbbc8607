// `window.partscope`, for scripts and tests.

declare global {
  interface Window {
    partscope: { run(sql: string): Promise<string> };
  }
}

type Run = (sql: string, resolve: (tsv: string) => void, reject: (error: Error) => void) => void;

export function expose(run: Run) {
  window.partscope = { run: (sql) => new Promise((resolve, reject) => run(String(sql), resolve, reject)) };
}
