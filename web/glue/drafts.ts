// Work in progress, kept in this browser. Nothing overwrites a draft: a link, an example or a second tab starts another.
import { isTexts, type Texts } from './link';
import { loadRecord, noteSave, recall, remember, store, storedKeys, storedRecord, storedText, VERSION } from './storage';

/** A closing tab may get no time to save, so a draft is saved at each keystroke, unless it is long enough to hold that up. */
const MOST_SAVED_AT_ONCE = 500_000;
/** Other saves wait for a pause, but not for ever. */
const PAUSE_MS = 300;
const LONGEST_WAIT_MS = 3000;
/** When storage is full, texts longer than this stay as they were last saved, so that the rest is kept. */
const LONG_TEXT = 100_000;
/** No browser stores more characters, and trying would hold up the page. */
const MOST_STORED = 5 << 20;
const TITLE_CHARACTERS = 200;

interface Draft {
  version: number;
  savedAt: number;
  texts: Texts;
}

const shelves = new Map<string, Drafts>();

/** The drafts of one kind. One that is made aside is among them too, and leaves the open one as it is. */
export function draftsOf(kind: string, isAside: boolean): Drafts {
  const prefix = `partscope.${kind}.draft.`;
  const bookmark = isAside ? `${prefix}aside` : prefix;
  const drafts = shelves.get(bookmark) ?? new Drafts(prefix, bookmark);
  shelves.set(bookmark, drafts);
  return drafts;
}

class Drafts {
  /** None until a new draft is saved. */
  private key?: string;
  /** As this tab last read or wrote it. */
  private stored: string | null = null;
  /** Whether this tab has worked on it, rather than only opened the latest. */
  private isOwn = false;
  private texts: Texts = {};
  private pending?: () => Texts;
  private timer?: number;
  private deadline = 0;

  /** The tab remembers its draft's key under the name `bookmark`. */
  constructor(
    private readonly prefix: string,
    private readonly bookmark: string,
  ) {
    for (const type of ['beforeunload', 'pagehide', 'visibilitychange']) addEventListener(type, () => this.flush());
    // Another tab has gone on from this draft, or removed it, so this tab's is saved again, under a new key.
    addEventListener('storage', ({ key }) => key === this.key && this.isOwn && this.saveSoon());
  }

  /** The draft that this tab last worked on, or else the latest. */
  resume(): Texts {
    this.flush();
    const marked = recall(`${this.prefix}aside`) || recall(this.prefix);
    remember(`${this.prefix}aside`, '');
    const own = marked === '' || (marked && read(marked)) ? marked : undefined;
    this.open(own ?? this.all()[0]?.[0] ?? '');
    this.isOwn = Boolean(own);
    return this.texts;
  }

  open(key: string): Texts {
    this.flush();
    const draft = read(key);
    this.texts = { ...draft?.texts };
    this.stored = storedText(key);
    this.isOwn = true;
    this.point(draft && key);
    return this.texts;
  }

  /** The new draft is saved at its first change. */
  start(texts: Texts) {
    this.fork();
    this.texts = texts;
  }

  /** Leaves the draft as it is stored, and goes on in another. */
  fork() {
    this.flush();
    this.point(undefined);
  }

  set(name: string, text: string) {
    this.texts[name] = text;
    this.save();
  }

  replace(texts: Texts) {
    if (JSON.stringify(texts) === JSON.stringify(this.texts)) return;
    this.texts = texts;
    this.save();
  }

  /** For texts that change fast and are dear to make: `make` is called when the draft is saved. */
  setLater(make: () => Texts) {
    this.pending = make;
    this.saveSoon();
  }

  save() {
    this.saveSoon();
    if (length(this.texts) <= MOST_SAVED_AT_ONCE) this.flush();
  }

  flush() {
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    Object.assign(this.texts, this.pending?.());
    this.pending = undefined;

    const isUntouched = this.key !== undefined && storedText(this.key) === this.stored;
    const key = (isUntouched && this.key) || this.prefix + crypto.getRandomValues(new Uint32Array(2)).join('');
    const draft = { version: VERSION, savedAt: Date.now(), texts: { ...this.texts } };
    noteSave(key, draft, write(key, draft));
    this.stored = storedText(key);
    this.isOwn = true;
    this.point(key);
  }

  /** The key, time and one text of each other draft that holds anything, latest first. */
  others(titleName: string): [string, string, string][] {
    const time = (at: number) => new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
    const others = this.all().filter(([key, { texts }]) => key !== this.key && length(texts) > 0);
    return others.map(([key, { savedAt, texts }]) => [key, time(savedAt), (texts[titleName] ?? '').slice(0, TITLE_CHARACTERS)]);
  }

  private saveSoon() {
    if (this.timer === undefined) this.deadline = Date.now() + LONGEST_WAIT_MS;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.flush(), Math.min(PAUSE_MS, this.deadline - Date.now()));
  }

  private all(): [key: string, draft: Draft][] {
    const drafts = storedKeys(this.prefix).map((key) => [key, read(key)]);
    return drafts.filter((entry): entry is [string, Draft] => Boolean(entry[1])).sort(([, left], [, right]) => right.savedAt - left.savedAt);
  }

  private point(key: string | undefined) {
    this.key = key;
    remember(this.bookmark, key ?? '');
  }
}

function length(texts: Texts): number {
  return Object.values(texts).reduce((sum, text) => sum + text.length, 0);
}

/** Nothing for one that is damaged, or in a newer format, and so is never written over. */
function asDraft(record: unknown): Draft | undefined {
  const draft = record as Partial<Draft> | null | undefined;
  return draft?.version === VERSION && typeof draft.savedAt === 'number' && isTexts(draft.texts) ? (draft as Draft) : undefined;
}

function read(key: string): Draft | undefined {
  return asDraft(loadRecord(key));
}

/** Gives a warning, or an empty text if all was kept. */
function write(key: string, draft: Draft): string {
  if (length(draft.texts) <= MOST_STORED && store(key, draft)) return '';
  const short = Object.fromEntries(Object.entries(draft.texts).filter(([, text]) => text.length <= LONG_TEXT));
  return store(key, { ...draft, texts: { ...asDraft(storedRecord(key))?.texts, ...short } })
    ? 'The longest texts do not fit in the browser’s storage, so a reload loses their latest changes. The rest is saved.'
    : 'The browser’s storage is full or blocked, so a reload loses this. Keep a share link.';
}
