// The sandbox's work is never lost: not to a reload, another tab, a link or a worker that dies.
import { expect, format, packed, Partscope, prefixWorker, test } from './partscope';

const LINK = format('sandbox-link-1.txt');
const DRAFT = format('sandbox-draft-1.json');
const TABLE = 'CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k;';
const ROWS = 'SELECT k FROM t ORDER BY k';
const ENDLESS = 'SELECT max(cityHash64(toString(number))) FROM numbers(500000000)';

async function reload({ page }: Partscope) {
  await page.reload();
  await page.waitForFunction(() => window.partscope);
}

async function reopen(partscope: Partscope, title: string) {
  const fold = partscope.page.locator('details', { hasText: 'Earlier sessions' });
  if ((await fold.getAttribute('open')) === null) await fold.locator('summary').click();
  await partscope.page.locator('.drafts').getByRole('button', { name: title }).click();
}

/** Makes a worker trap as it starts a statement that holds the word `poison`. */
function trap() {
  const post = postMessage;
  self.postMessage = (message: { progress?: { statement: string } }) => {
    post(message);
    if (message.progress?.statement.includes('poison')) throw new WebAssembly.RuntimeError('unreachable');
  };
}

async function expectFirstFormat(partscope: Partscope) {
  await expect(partscope.editor).toHaveText('SELECT k FROM t');
  await expect(partscope.timeline.getByRole('slider')).toHaveValue('2');
  await expect(partscope.timeline.getByRole('slider')).toHaveAttribute('max', '3');
  await partscope.expectRows(partscope.stage.locator('.row'), ['2']);
  await partscope.press('1 other future');
  await partscope.timeline.getByRole('button', { name: /VALUES \(1\)/ }).click();
  await partscope.expectRows(partscope.stage.locator('.row'), ['1']);
}

test('the session, its forks and the editor survive a reload at once, and a closed tab', async ({ partscope, page, context }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1)`);
  await partscope.expectParts(['all_1_1_0']);
  await partscope.press('Step back');
  await partscope.editor.fill('-- half a thought');
  await partscope.run('INSERT INTO t VALUES (2)');
  await reload(partscope);
  await expect(partscope.editor).toHaveText('-- half a thought');
  await expect(partscope.timeline).toContainText('1 other future');
  await partscope.run('INSERT INTO t VALUES (3)');
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);

  const next = new Partscope(await context.newPage(), partscope.url);
  await page.close();
  await next.open();
  expect(await next.run(ROWS)).toBe('2\n3\n');
});

test('two tabs keep a session each, which can be reopened or deleted', async ({ partscope, page, context }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1)`);
  await reload(partscope);
  await expect(partscope.stage).toBeVisible();
  const other = new Partscope(await context.newPage(), partscope.url);
  await other.openSandbox();
  await other.run('TRUNCATE TABLE t; INSERT INTO t VALUES (2)');
  await reload(other);
  await expect.poll(() => page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes('sandbox')).length)).toBe(2);
  await reload(partscope);
  expect([await partscope.run(ROWS), await other.run(`${ROWS} LIMIT 9`)]).toEqual(['1\n', '2\n']);
  await other.page.goto('about:blank');

  await reopen(partscope, 'LIMIT 9');
  await partscope.expectRows(partscope.stage.locator('.row'), ['2']);
  await partscope.press('New session');
  expect(await partscope.run('SHOW TABLES')).toBe('');
  await expect(page.locator('.drafts li')).toHaveCount(2);
  await partscope.press('Delete this session', page.locator('.drafts li').first());
  await expect(page.locator('.drafts li')).toHaveCount(1);
  await partscope.expectAccessible();
});

test('a link of the first format opens, and overwrites nothing', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (9)`);
  await page.goto(partscope.url + LINK);
  await expect(page.getByRole('alert')).toContainText('Your own is kept');
  await partscope.press('Dismiss');
  const shared = await partscope.shared('Link');
  await reopen(partscope, 'VALUES (9)');
  await partscope.expectRows(partscope.stage.locator('.row'), ['9']);

  await page.goto('about:blank');
  await page.goto(shared);
  await expect(partscope.editor).toHaveText('SELECT k FROM t');
  await reload(partscope);
  await expectFirstFormat(partscope);
});

test('a session and progress of the first format open', async ({ partscope, page }) => {
  await partscope.store('partscope.sandbox.draft.1', DRAFT);
  await partscope.store('partscope.progress.v1', format('progress-1.json'));
  await partscope.open();
  await expect(page).toHaveURL(/#learn\/parts\/2$/);
  await partscope.press('Sandbox');
  await expectFirstFormat(partscope);
});

test('a session of a newer format is reported and left untouched', async ({ partscope, page }) => {
  const newer = DRAFT.replace('"version":1', '"version":2');
  await partscope.store('partscope.sandbox.draft.1', newer);
  await partscope.openSandbox();
  await expect(page.getByRole('alert')).toContainText('newer Partscope');
  await partscope.run(TABLE);
  await reload(partscope);
  expect(await page.evaluate(() => localStorage.getItem('partscope.sandbox.draft.1'))).toBe(newer);
});

test('a saved statement that no longer runs is reported, and the original is kept', async ({ partscope, page }) => {
  const draft = DRAFT.replace('VALUES (1)', 'VALUES (1, 1)');
  await partscope.store('partscope.sandbox.draft.1', draft);
  await partscope.openSandbox();
  await expect(page.getByRole('alert')).toContainText('From statement 2 on');
  expect(await partscope.run(ROWS)).toBe('2\n');
  await reload(partscope);
  expect(await page.evaluate(() => localStorage.getItem('partscope.sandbox.draft.1'))).toBe(draft);
});

test('a link that cannot be opened says why, and changes nothing', async ({ partscope, page }) => {
  const pack = (record: string) => packed('sandbox', JSON.stringify({ record }));
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (9)`);
  for (const [fragment, message] of [
    [LINK.slice(0, -9), 'cut short'],
    [pack('x'.repeat(40 << 20)), 'limit of 16 MiB'],
    [pack('{"history":{"steps":[{"after":-1}]}}'), 'damaged'],
    [LINK.replace('=1.', '=2.'), 'newer Partscope'],
  ] as const) {
    await page.goto('about:blank');
    await partscope.open(fragment);
    await expect(page.getByRole('alert')).toContainText(message);
    expect(await partscope.run(ROWS)).toBe('9\n');
  }
});

test('what is done on a lesson’s tables becomes an earlier session', async ({ partscope }) => {
  await partscope.openSandbox();
  await partscope.press('Learn');
  await partscope.press('Try it in the sandbox');
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (4)`);
  await partscope.expectRows(partscope.stage.locator('.row'), ['4']);
  await partscope.open('#learn/parts/1');
  await partscope.press('Sandbox');
  await reload(partscope);
  await reopen(partscope, 'VALUES (4)');
  expect(await partscope.run(ROWS)).toBe('4\n');
});

test('a reload on a lesson’s tables returns to them, and keeps the sandbox’s own session', async ({ partscope }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (9)`);
  await partscope.press('Learn');
  await partscope.press('Try it in the sandbox');
  await partscope.submit('OPTIMIZE TABLE orders FINAL');
  await partscope.expectParts(['202608_1_1_2']);
  await reload(partscope);
  await partscope.expectParts(['202608_1_1_2']);
  await expect(partscope.editor).toHaveText('OPTIMIZE TABLE orders FINAL');
  await reopen(partscope, 'VALUES (9)');
  await partscope.expectRows(partscope.stage.locator('.row'), ['9']);
});

test('a suggestion leaves what was typed, and a link that a mail filter has escaped opens', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.editor.fill('-- mine');
  await partscope.press('Skip granules');
  await expect(partscope.output).toContainText('WHERE id = 9');
  await expect(partscope.editor).toHaveText('-- mine');
  await page.goto(partscope.url + LINK.replace('=', '%3D'));
  await expectFirstFormat(partscope);
});

test('full storage is reported, and what did fit stays', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1)`);
  await reload(partscope);
  await page.evaluate(() => localStorage.setItem('filler', 'x'.repeat(5_100_000)));
  await partscope.run(`SELECT length('${'y'.repeat(200_000)}')`);
  await expect(page.getByRole('alert')).toContainText('do not fit');
  await reload(partscope);
  expect(await partscope.run(ROWS)).toBe('1\n');
});

test('blocked storage is reported, and the page works', async ({ partscope, page }) => {
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException('blocked', 'SecurityError');
    };
    Object.defineProperties(window, { localStorage: { get }, sessionStorage: { get } });
  });
  await partscope.open();
  await expect(page.getByRole('alert')).toContainText('loses your progress');
  expect(await partscope.run('SELECT 1')).toBe('1\n');
  await expect(page.getByRole('alert')).toContainText('Keep a share link');
  await partscope.run(`${TABLE} INSERT INTO t VALUES (9)`);
  await page.goto(partscope.url + LINK);
  await expect(partscope.editor).toHaveText('SELECT k FROM t');
  await reopen(partscope, 'VALUES (9)');
  await partscope.expectRows(partscope.stage.locator('.row'), ['9']);
});

test('a statement that kills the worker is left out, and those before it stay', async ({ partscope, page }) => {
  await prefixWorker(page, trap);
  await partscope.openSandbox();
  await expect(partscope.run(`${TABLE} INSERT INTO t VALUES (1); SELECT 'poison'; INSERT INTO t VALUES (2)`)).rejects.toThrow('ENGINE_STOPPED');
  expect(await partscope.run(ROWS)).toBe('1\n');
});

test('a saved session that kills the worker opens up to that statement', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1); SELECT 'poison'; INSERT INTO t VALUES (2)`);
  const trapping = await prefixWorker(page, trap);
  await reload(partscope);
  await expect(page.getByRole('alert')).toContainText('The original is kept');
  expect(await partscope.run(ROWS)).toBe('1\n');
  await trapping.dispose();
  await reload(partscope);
  await reopen(partscope, 'VALUES (2)');
  expect(await partscope.run(ROWS)).toBe('1\n2\n');
});

test('a session that brought the tab down is not reopened unasked', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1)`);
  await page.addInitScript(() => sessionStorage.setItem('partscope.replaying', 'yes'));
  await reload(partscope);
  await expect(page.getByRole('alert')).toContainText('The page stopped');
  await reopen(partscope, 'VALUES (1)');
  expect(await partscope.run(ROWS)).toBe('1\n');
});

test('a worker that ends without a word is replaced, in a lesson too, and with the site gone', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(`${TABLE} INSERT INTO t VALUES (1)`);
  await partscope.press('Learn');
  await partscope.expectParts(['202608_1_1_1']);
  await page.route('**/assets-*/*.{js,wasm}', (route) => route.abort());
  await Promise.all([page.waitForEvent('worker'), page.workers()[0]?.evaluate(() => void setTimeout(close))]);
  await partscope.lens('Files');
  await expect(partscope.stage).toContainText('202608_1_1_1');
  expect(await partscope.run(ROWS)).toBe('1\n');
});

test('slow work shows its statement, rows and time, and Stop keeps what ran before', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (1); ${ENDLESS}`);
  await expect(page.locator('.progress')).toContainText(/Statement 3 of 3, [\d,]+ rows read, [\d.]+ s\s*SELECT max/);
  await partscope.expectAccessible();
  await partscope.press('Stop');
  await expect(page.getByRole('alert')).toContainText('STOPPED');
  await partscope.expectRows(partscope.stage.locator('.row'), ['1']);
});

test('on a lesson’s tables too, Stop keeps what ran before', async ({ partscope, page }) => {
  await partscope.open();
  await partscope.press('Try it in the sandbox');
  await partscope.submit(`${TABLE} INSERT INTO t VALUES (1); ${ENDLESS}`);
  await expect(page.locator('.progress')).toContainText('Statement 3 of 3');
  await partscope.press('Stop');
  await expect(page.getByRole('alert')).toContainText('STOPPED');
  await partscope.expectRows(partscope.stage.locator('.row'), ['1']);
});

test('the replay of a slow link can be skipped', async ({ partscope, page }) => {
  const record = JSON.stringify({ history: { steps: [{ sql: 'CREATE TABLE early (k UInt8) ENGINE = Memory' }, { after: 0, sql: ENDLESS }], current: 1, end: 1 } });
  await page.goto(partscope.url + packed('sandbox', JSON.stringify({ record })));
  await expect(page.locator('.progress')).toContainText('SELECT max');
  await partscope.press('Skip the rest');
  await expect(page.getByRole('alert')).toContainText('From statement 2 on');
  expect(await partscope.run('SHOW TABLES')).toBe('early\n');
});
