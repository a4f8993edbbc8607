// The browser's storage, which may be full, blocked, or written by a newer release.

/** Of everything that is stored: in a draft's `version`, and at the end of a record's key. */
export const VERSION = 1;
const REPLAYING = 'partscope.replaying';

/** Storage throws when it is blocked or full. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function storedKeys(prefix: string): string[] {
  return attempt(() => Object.keys(localStorage))?.filter((key) => key.startsWith(prefix)) ?? [];
}

let warn: (warning: string) => void = () => {};

export function watchStorage(onWarning: typeof warn) {
  warn = onWarning;
  const version = (key: string) => Number((/\.v(\d+)$/.exec(key) ?? /^\{"version":(\d+)/.exec(localStorage.getItem(key) ?? ''))?.[1]);
  if (storedKeys('partscope.').some((key) => version(key) > VERSION)) {
    queueMicrotask(() => warn('Some work in this browser was saved by a newer Partscope. It is left untouched, and does not open here.'));
  }
  addEventListener('pagehide', () => markReplay(false));
}

export function loadRecord(key: string): unknown {
  return attempt(() => JSON.parse(localStorage.getItem(key) ?? '') as unknown) ?? null;
}

export function saveRecord(key: string, record: unknown) {
  try {
    localStorage.setItem(key, JSON.stringify(record));
  } catch {
    queueMicrotask(() => warn('The browser’s storage is full or blocked, so a reload loses your progress and your own lessons.'));
  }
}

/** Says whether one was running. At the start of a visit, that means that it brought the tab down. */
export function markReplay(isRunning: boolean): boolean {
  const wasRunning = Boolean(attempt(() => sessionStorage.getItem(REPLAYING)));
  attempt(() => sessionStorage.setItem(REPLAYING, isRunning ? 'yes' : ''));
  return wasRunning;
}
