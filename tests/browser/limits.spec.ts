// Past a limit the page says which, and the session stays whole: also when the worker's memory or stack runs out.
import type { Locator } from '@playwright/test';
import { findChromium } from './chromium';
import { expect, Partscope, prefixWorker } from './partscope';
import { test } from './review-page';

const TABLE = 'CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id; INSERT INTO t VALUES (1), (2), (3);';
const joined = (count: number, separator: string, term: (index: number) => string) => Array.from({ length: count }, (_, index) => term(index)).join(separator);

/** Each predicate, and what its refusal says. */
const PREDICATES = [
  [`${'('.repeat(50_000)}id${')'.repeat(50_000)}`, 'Maximum parse depth (1000)'],
  [joined(50_000, '+', () => '1'), 'AST is too deep. Maximum: 1000'],
  ["id IN (SELECT uniqExact(repeat(toString(number % 9), 1000000)) FROM numbers(100000))", 'MiB of text'],
  ['has(range(1000000000000), id)', 'limit of 500000000'],
  ['id IN (SELECT sum(a.number) FROM numbers(1000000) AS a, numbers(1000000) AS b)', 'pairs of rows'],
  ['id IN (SELECT a FROM (SELECT a + 1 AS b, b + 1 AS a))', 'UNKNOWN_IDENTIFIER'],
] as const;
const STATEMENTS = [
  ['INSERT INTO t SELECT number FROM numbers(1000000000000)', '1000000000 generated rows'],
  ['CREATE VIEW a AS SELECT * FROM t; CREATE VIEW b AS SELECT * FROM a; CREATE OR REPLACE VIEW a AS SELECT * FROM b; SELECT * FROM a', 'max_subquery_depth'],
  ['SIM WAIT 1000 YEAR', '2106'],
] as const;
const IDS = `id IN (${joined(4_000, ', ', (index) => String(index + 2))})`;
const ORS = joined(3_000, ' OR ', (index) => `id = ${index + 3}`);

async function paste(editor: Locator, text: string) {
  await editor.press('ControlOrMeta+a');
  await editor.evaluate((element, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

async function pasteAndRun(partscope: Partscope, sql: string) {
  await paste(partscope.editor, sql);
  await partscope.press('Run');
}

test('the sandbox refuses what is past a limit, and runs long lists and chains', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(TABLE);
  const queries = PREDICATES.map(([predicate, limit]) => [`SELECT count() FROM t WHERE ${predicate}`, limit] as const);
  for (const [sql, limit] of [...queries, ...STATEMENTS]) {
    await pasteAndRun(partscope, sql);
    await expect(page.getByRole('alert')).toContainText(limit);
  }
  for (const [predicate, count] of [[IDS, '2'], [ORS, '1']]) {
    await pasteAndRun(partscope, `SELECT count() FROM t WHERE ${predicate}`);
    await expect(partscope.output.getByRole('cell')).toHaveText(String(count));
  }
  await partscope.expectRows(partscope.stage.locator('.row'), ['1', '2', '3']);
});

test('a review refuses what is past a limit, and reviews long lists and chains', async ({ review }) => {
  await review.fill({ Table: TABLE });
  for (const [predicate, limit] of PREDICATES) {
    await paste(review.field('Patch'), predicate);
    await expect(review.form.getByRole('alert')).toContainText(limit);
  }
  for (const [predicate, regions] of [[IDS, ['2 Hit', '1 Left alone']], [ORS, ['1 Hit', '2 Left alone']]] as const) {
    await paste(review.field('Patch'), `ALTER TABLE t DELETE WHERE ${predicate}`);
    await review.expectRegions([...regions]);
    await review.settled();
  }
  for (const [sql, limit] of STATEMENTS) {
    await paste(review.field('Table'), TABLE + sql);
    await expect(review.form.getByRole('alert')).toContainText(limit);
  }
});

test('a slow review can be stopped, and goes on at the next edit', async ({ review }) => {
  await review.fill({ Table: TABLE, Patch: 'id IN (SELECT max(cityHash64(toString(number))) FROM numbers(900000000))' });
  await review.press('Stop');
  await expect(review.form.getByRole('alert')).toContainText('STOPPED');
  await review.fill({ Patch: 'id = 1' });
  await review.expectRegions(['1 Hit', '2 Left alone']);
});

test('of a huge result only the start is drawn', async ({ partscope }) => {
  await partscope.openSandbox();
  for (const [sql, note] of [
    ['SELECT number FROM numbers(5000000)', 'The first 100 of 5,000,000 rows'],
    ["SELECT repeat('ж', 500000), range(1000000) FROM numbers(3)", '3 rows'],
    [`SELECT ${joined(3_000, ', ', String)}`, 'the first 300 of 3,000 columns'],
  ] as const) {
    await pasteAndRun(partscope, sql);
    await expect(partscope.output).toContainText(note);
    expect((await partscope.output.textContent())?.length).toBeLessThan(50_000);
  }
});

test('of a huge review only the start is drawn', async ({ review }) => {
  await review.fill({ Table: "CREATE TABLE t ENGINE = MergeTree ORDER BY () AS SELECT repeat('x', 900000) AS s", Patch: "s != ''" });
  await review.settled();
  expect((await review.report.textContent())?.length).toBeLessThan(50_000);
  await paste(review.field('Patch'), `s IN (${joined(2_000, ', ', () => '?')})`);
  await expect(review.form).toContainText('limit of 200 placeholders');
});

test('a statement that exhausts the memory is refused, and the session stays', async ({ playwright, siteUrl }) => {
  // 256 MiB, in pages of 64 KiB.
  const browser = await playwright.chromium.launch({ executablePath: findChromium(), args: ['--js-flags=--wasm-max-mem-pages=4096'] });
  const partscope = new Partscope(await browser.newPage(), siteUrl);
  await partscope.openSandbox();
  await partscope.submit(`${TABLE} INSERT INTO t SELECT number FROM numbers(100000000)`);
  await expect(partscope.output).toContainText('limit of memory');
  await partscope.expectRows(partscope.stage.locator('.row'), ['1', '2', '3']);
  await browser.close();
});

test('a statement that exhausts the stack is refused, and the session stays', async ({ partscope, page }) => {
  // The engine's limits keep it within Chromium's stack, so this request is served with most of that used up.
  await prefixWorker(page, () => {
    const descend = (depth: number, then: () => void): number => (depth === 0 ? (then(), 0) : descend(depth - 1, then) + 1);
    addEventListener('message', (event) => {
      if (!JSON.stringify(event.data).includes('abs(abs(')) return;
      event.stopImmediatePropagation();
      for (let depth = 1 << 16, isServed = false; !isServed; depth = Math.floor(depth * 0.98)) {
        try {
          descend(depth, () => ((isServed = true), onmessage?.call(self, event)));
        } catch {
          // Too deep to begin with.
        }
      }
    });
  });
  await partscope.openSandbox();
  await expect(partscope.run(`${TABLE} SELECT ${'abs('.repeat(250)}id${')'.repeat(250)} FROM t`)).rejects.toThrow("browser's stack");
  expect(await partscope.run('SELECT count() FROM t')).toBe('3\n');
});

test('the deepest statements that the limits allow fit the stack', async ({ partscope }) => {
  await partscope.openSandbox();
  const nested = (depth: number, open: string, core: string, close: string) => open.repeat(depth) + core + close.repeat(depth);
  const statements = [
    `SELECT ${nested(490, 'abs(', 'number + 1', ')')} FROM numbers(1)`,
    `SELECT ${nested(240, 'CASE WHEN number = 0 THEN ', '1', ' ELSE 0 END')} FROM numbers(1)`,
    `SELECT ${nested(240, 'number + (', '1', ')')} FROM numbers(1)`,
    nested(98, 'SELECT * FROM (', 'SELECT 1', ')'),
  ];
  // A browser optimises what it runs often, and the frames then have another size.
  for (let round = 0; round < 2; round++) {
    for (const statement of statements) expect(await partscope.run(statement)).toBe('1\n');
  }
});
