// Damaged links and stored records are opened or refused, and never bring the page or the worker down.
// FUZZ_SECONDS sets how long each test goes on, and FUZZ_SEED where it starts.
import { inflateSync } from 'node:zlib';
import { expect, format, packed, type Partscope, test } from './partscope';

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const LINKS = ['sandbox-link-1.txt', 'learn-link-1.txt', 'learn-file-link-1.txt', 'review-link-1.txt'].map(format);
const RECORDS = Object.entries({
  'sandbox.draft.1': 'sandbox-draft-1.json',
  'review.draft.1': 'review-draft-1.json',
  'lesson.duplicates.draft.1': 'lesson-draft-1.json',
  'progress.v1': 'progress-1.json',
}).map(([key, name]) => [`partscope.${key}`, format(name)] as const);

const PIECES = ['', '.', '=', '%', '%3D', '%0A', '/', '"', '`', "'", ';', '(', '{x}', '?', '\0', '\r\n', '\ud800', '🙂', '__proto__', '-1', '4294967295', 'x'.repeat(20_000)];
const VALUES = [null, true, -1, 0, 1, 2, 3, 5, 0.5, 2 ** 32 - 1, 2 ** 32, 1e300, [], {}, [[]], 'duplicates', 'rollback', 'SELECT 1', 'SIM ANSWERS SELECT 1', ...PIECES];
const NAMES = ['after', 'error', 'end', 'history', 'editor', 'rows', 'parts', 'intent', 'table', 'value:x', 'run:1', 'typed:99', 'constructor'];

class Vandal {
  constructor(private state: number) {}

  /** A linear congruential generator, of which only the high bits are used. */
  below(bound: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * bound);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }

  text(text: string): string {
    const at = this.below(text.length + 1);
    return text.slice(0, at) + this.pick(PIECES) + text.slice(at + this.pick([0, 0, 1, 8, text.length]));
  }

  /** Changes one thing, most often deep inside, since damage near the top is refused at once. */
  value(value: unknown): unknown {
    if (this.below(12) === 0) return this.pick(VALUES);
    if (typeof value === 'string') return /^[[{]/.test(value) ? this.json(value) : this.text(value);
    if (!(value instanceof Object)) return this.pick(this.pick([VALUES, [0, 1, 2, 3]]));
    const entries = Object.entries(value);
    const [at, how] = [this.below(entries.length), this.below(10)];
    const [name = '', inner] = entries[at] ?? [];
    if (how === 0) entries.splice(at, 1);
    else if (how === 1) entries.push([this.pick(NAMES), inner]);
    else entries[at] = [name, this.value(inner)];
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  json(json: string): string {
    try {
      return this.below(12) === 0 ? this.text(json) : JSON.stringify(this.value(JSON.parse(json)));
    } catch {
      return this.text(json);
    }
  }

  link(): string {
    const link = this.pick(LINKS);
    if (this.below(5) === 0) return `#${this.text(this.pick([link.slice(1), 'learn/duplicates/2/run']))}`;
    const [kind = '', , payload = ''] = link.slice(1).split(/[=.]/);
    let json = inflateSync(Buffer.from(payload, 'base64url')).toString();
    do json = this.json(json);
    while (this.below(3) === 0);
    return packed(kind, json);
  }
}

/** Each round has a seed of its own, which repeats it. */
async function fuzz(fewestRounds: number, round: (vandal: Vandal) => Promise<void>) {
  test.setTimeout((SECONDS + 120) * 1000);
  const end = Date.now() + SECONDS * 1000;
  let seed = SEED;
  for (; seed < SEED + fewestRounds || Date.now() < end; seed++) {
    await round(new Vandal(Math.imul(seed, 0x9e3779b1))).catch((cause: unknown) => {
      throw new Error(`With FUZZ_SEED=${seed}`, { cause });
    });
  }
  if (SECONDS) console.log(`${seed - SEED} rounds`);
}

/** Gives the text of the page. */
async function expectAlive(partscope: Partscope): Promise<string> {
  // A link gives no sign of when it is done. One that takes longer is judged in the next round.
  await partscope.page.waitForTimeout(150);
  const text = await partscope.page.locator('#app').innerText();
  expect(text).not.toContain('ENGINE_STOPPED');
  expect(await partscope.run('SELECT 1')).toBe('1\n');
  expect(partscope.faults).toEqual([]);
  return text;
}

test('damaged links', async ({ partscope, page }) => {
  await partscope.open();
  let [rounds, seen] = [0, ''];
  await fuzz(40, async (vandal) => {
    if (++rounds % 50 === 0) await page.evaluate(() => localStorage.clear());
    // The same address twice would be no change.
    await page.evaluate((hash) => new Promise((onhashchange) => Object.assign(window, { onhashchange }).location.assign(hash)), `${vandal.link()}${'/'.repeat(rounds % 2)}`);
    seen += await expectAlive(partscope);
  });
  // Some damage must get past the parser, and some must not.
  expect(seen).toContain('came from a link');
  expect(seen).toContain('damaged');
});

test('damaged drafts and progress', async ({ partscope, page }) => {
  await fuzz(4, async (vandal) => {
    await page.goto(`${partscope.url}index.html`, { waitUntil: 'commit' });
    await page.evaluate((records) => {
      // After the page's own last save.
      addEventListener('pagehide', () => {
        [localStorage, sessionStorage].forEach((storage) => storage.clear());
        records.forEach(([key, text]) => localStorage.setItem(key, text));
      });
    }, RECORDS.map(([key, text]) => [key, vandal.json(text)] as const));
    await partscope.open();
    for (const mode of ['Sandbox', 'Review']) await partscope.press(mode);
    await expectAlive(partscope);
  });
});
