// Work in progress, kept in this browser. Nothing overwrites a draft: a link, an example or a second tab starts another.
import { isTexts, type Texts } from './link';

const VERSION = 1;
const SAVE_AFTER_MS = 300;
/** When storage is full, texts longer than this are left out so that the rest is kept. */
const LONG_TEXT = 100_000;

interface Draft {
  key: string;
  savedAt: number;
  texts: Texts;
}

export class Drafts {
  private readonly prefix: string;
  private key?: string;
  /** As this tab last read or wrote it. */
  private stored: string | null = null;
  private texts: Texts = {};
  private timer?: number;

  /** `onSaved` gets a warning, or an empty text if all was kept. */
  constructor(
    kind: string,
    private readonly onSaved: (warning: string) => void,
  ) {
    this.prefix = `partscope.${kind}.draft.`;
    addEventListener('pagehide', () => this.flush());
    document.addEventListener('visibilitychange', () => this.flush());
  }

  /** This tab's draft, or else the latest. */
  resume(): Texts {
    const own = attempt(() => sessionStorage.getItem(this.prefix));
    return this.open(own ?? this.all()[0]?.key ?? '');
  }

  open(key: string): Texts {
    this.start(read(key)?.texts ?? {});
    this.stored = attempt(() => localStorage.getItem(key)) ?? null;
    // A draft in a newer format is left as it is.
    this.point(read(key) ? key : undefined);
    return this.texts;
  }

  /** The new draft is saved at its first change. */
  start(texts: Texts) {
    this.flush();
    this.texts = texts;
    this.point(undefined);
  }

  set(name: string, text: string) {
    this.texts[name] = text;
    this.saveSoon();
  }

  saveSoon() {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.flush(), SAVE_AFTER_MS);
  }

  /** The key, time and one text of each other draft, latest first. */
  others(titleName: string): [string, string, string][] {
    const time = (at: number) => new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
    const others = this.all().filter(({ key }) => key !== this.key);
    return others.map(({ key, savedAt, texts }) => [key, time(savedAt), (texts[titleName] ?? '').slice(0, 200)]);
  }

  discard(key: string) {
    attempt(() => localStorage.removeItem(key));
  }

  private all(): Draft[] {
    const keys = attempt(() => Object.keys(localStorage))?.filter((key) => key.startsWith(this.prefix)) ?? [];
    return keys.flatMap((key) => read(key) ?? []).sort((left, right) => right.savedAt - left.savedAt);
  }

  private point(key: string | undefined) {
    this.key = key;
    attempt(() => sessionStorage.setItem(this.prefix, key ?? ''));
  }

  private flush() {
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    const short = Object.fromEntries(Object.entries(this.texts).filter(([, text]) => text.length <= LONG_TEXT));
    if (attempt(() => this.write(this.texts))) this.onSaved('');
    else if (attempt(() => this.write(short))) this.onSaved('The longest texts do not fit in the browser’s storage, so a reload loses them. The rest is saved.');
    else this.onSaved('The browser’s storage is full or blocked, so a reload loses this. Keep a share link.');
  }

  private write(texts: Texts): true {
    const isOwn = this.key !== undefined && localStorage.getItem(this.key) === this.stored;
    const key = (isOwn && this.key) || this.prefix + crypto.getRandomValues(new Uint32Array(2)).join('');
    const stored = JSON.stringify({ version: VERSION, savedAt: Date.now(), texts });
    localStorage.setItem(key, stored);
    this.stored = stored;
    this.point(key);
    return true;
  }
}

function read(key: string): Draft | undefined {
  const draft = attempt(() => JSON.parse(localStorage.getItem(key) ?? '') as Draft & { version: unknown });
  return draft?.version === VERSION && isTexts(draft.texts) ? { ...draft, key } : undefined;
}

/** Storage throws when it is blocked or full. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
