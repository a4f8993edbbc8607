// Work in progress, kept in this browser. Nothing overwrites a draft: a link, an example or a second tab starts another.
import { isTexts, type Texts } from './link';
import { attempt, loadRecord, storedKeys, VERSION } from './storage';

/** Saving waits for a pause, but not for ever. */
const PAUSE_MS = 300;
const LONGEST_WAIT_MS = 3000;
/** When storage is full, texts longer than this stay as they were last saved, so that the rest is kept. */
const LONG_TEXT = 100_000;
/** No browser stores more characters, and trying would hold up the page. */
const MOST_STORED = 5 << 20;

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
  /** Whether this tab has worked on it, rather than only opened the latest. */
  private isOwn = false;
  private texts: Texts = {};
  private readonly makers = new Map<string, () => string>();
  private timer?: number;
  private deadline = 0;

  /** `onSaved` gets a warning, or an empty text if all was kept. A reload does not return to a draft made aside. */
  constructor(
    kind: string,
    private readonly onSaved: (warning: string) => void,
    private readonly isAside = false,
  ) {
    this.prefix = `partscope.${kind}.draft.`;
    addEventListener('pagehide', () => this.flush());
    document.addEventListener('visibilitychange', () => this.flush());
    // Another tab has gone on from this draft, so this tab's is saved again, under a new key.
    addEventListener('storage', ({ key }) => key === this.key && this.isOwn && this.saveSoon());
  }

  /** This tab's draft, or else the latest. */
  resume(): Texts {
    const own = attempt(() => sessionStorage.getItem(this.prefix));
    this.open(own ?? this.all()[0]?.key ?? '');
    this.isOwn = Boolean(own);
    return this.texts;
  }

  open(key: string): Texts {
    this.flush();
    const draft = read(key);
    this.texts = draft?.texts ?? {};
    this.stored = attempt(() => localStorage.getItem(key)) ?? null;
    this.isOwn = true;
    // A draft in a newer format is left as it is.
    this.point(draft?.key);
    return this.texts;
  }

  /** The new draft is saved at its first change. */
  start(texts: Texts) {
    this.fork();
    this.texts = Object.fromEntries(Object.entries(texts).filter(([, text]) => text !== undefined));
  }

  /** Leaves the draft as it is stored, and goes on in another. */
  fork() {
    this.flush();
    this.point(undefined);
  }

  /** A function is called for its text when the draft is saved. */
  set(name: string, text: string | (() => string)) {
    if (typeof text === 'string') this.texts[name] = text;
    else this.makers.set(name, text);
    this.saveSoon();
  }

  saveSoon() {
    if (this.timer === undefined) this.deadline = Date.now() + LONGEST_WAIT_MS;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.flush(), Math.min(PAUSE_MS, this.deadline - Date.now()));
  }

  flush() {
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const [name, make] of this.makers) this.texts[name] = make();
    this.makers.clear();
    if (attempt(() => this.write(this.texts))) return this.onSaved('');
    const short = Object.fromEntries(Object.entries(this.texts).filter(([, text]) => text.length <= LONG_TEXT));
    this.onSaved(
      attempt(() => this.write({ ...read(this.key ?? '')?.texts, ...short }))
        ? 'The longest texts do not fit in the browser’s storage, so a reload loses their latest changes. The rest is saved.'
        : 'The browser’s storage is full or blocked, so a reload loses this. Keep a share link.',
    );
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
    const drafts = storedKeys(this.prefix).flatMap((key) => read(key) ?? []);
    return drafts.sort((left, right) => right.savedAt - left.savedAt);
  }

  private point(key: string | undefined) {
    this.key = key;
    if (!this.isAside) attempt(() => sessionStorage.setItem(this.prefix, key ?? ''));
  }

  private write(texts: Texts): boolean {
    if (Object.values(texts).some((text) => text.length > MOST_STORED)) return false;
    const isUnchanged = this.key !== undefined && localStorage.getItem(this.key) === this.stored;
    const key = (isUnchanged && this.key) || this.prefix + crypto.getRandomValues(new Uint32Array(2)).join('');
    const stored = JSON.stringify({ version: VERSION, savedAt: Date.now(), texts });
    localStorage.setItem(key, stored);
    this.stored = stored;
    this.isOwn = true;
    this.point(key);
    return true;
  }
}

function read(key: string): Draft | undefined {
  const draft = loadRecord(key) as (Draft & { version: unknown }) | null;
  return draft?.version === VERSION && isTexts(draft.texts) ? { ...draft, key } : undefined;
}
