// The browser's storage, which may be full, blocked, or written by a newer release.

/** Of everything that is stored: in a draft's `version`, and at the end of a record's key. */
export const VERSION = 1;
const REPLAYING = 'partscope.replaying';

/** What the browser would not take. It stays within reach for as long as the tab lives. */
const unsaved = new Map<string, { record: unknown; warning: string }>();
let warn: (warning: string) => void = () => {};

/** Storage throws when it is blocked or full. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function storedKeys(prefix: string): string[] {
  const keys = new Set([...(attempt(() => Object.keys(localStorage)) ?? []), ...unsaved.keys()]);
  return [...keys].filter((key) => key.startsWith(prefix));
}

export function storedText(key: string): string | null {
  return attempt(() => localStorage.getItem(key)) ?? null;
}

export function storedRecord(key: string): unknown {
  return attempt(() => JSON.parse(storedText(key) ?? '') as unknown);
}

/** Says whether it worked. */
export function store(key: string, record: unknown): boolean {
  return attempt(() => (localStorage.setItem(key, JSON.stringify(record)), true)) ?? false;
}

/** Follows a save. With a warning, the record is kept in memory. The page shows the warning that was last to arise. */
export function noteSave(key: string, record: unknown, warning: string) {
  const wasUnsaved = unsaved.delete(key);
  if (warning) unsaved.set(key, { record, warning });
  if (warning || wasUnsaved) queueMicrotask(() => warn([...unsaved.values()].at(-1)?.warning ?? ''));
}

export function loadRecord(key: string): unknown {
  return unsaved.get(key)?.record ?? storedRecord(key);
}

export function saveProgress(key: string, record: unknown) {
  const warning = 'The browser’s storage is full or blocked, so a reload loses your progress and your own lessons.';
  noteSave(key, record, store(key, record) ? '' : warning);
}

export function discard(key: string) {
  attempt(() => localStorage.removeItem(key));
  noteSave(key, undefined, '');
}

export function watchStorage(onWarning: typeof warn) {
  warn = onWarning;
  const version = (key: string) => Number((/\.v(\d+)$/.exec(key) ?? /^\{"version":(\d+)/.exec(storedText(key) ?? ''))?.[1]);
  if (storedKeys('partscope.').some((key) => version(key) > VERSION)) {
    queueMicrotask(() => warn('Some work in this browser was saved by a newer Partscope. It is left untouched, and does not open here.'));
  }
  addEventListener('pagehide', () => markReplay(false));
}

/** What only this tab knows, and still knows after a reload. */
export function recall(name: string): string | undefined {
  return attempt(() => sessionStorage.getItem(name)) ?? undefined;
}

export function remember(name: string, text: string) {
  attempt(() => sessionStorage.setItem(name, text));
}

/** Says whether one was running. At the start of a visit, that means that it brought the tab down. */
export function markReplay(isRunning: boolean): boolean {
  const wasRunning = Boolean(recall(REPLAYING));
  remember(REPLAYING, isRunning ? 'yes' : '');
  return wasRunning;
}
